"""The check that every `--db` option has."""

import typer

from tunery.errors import InvalidInput


def refuse_password(context: typer.Context, url: str | None) -> str | None:
    """Only on the command line, which `ps` shows to every user. A variable may hold one."""
    source = context.get_parameter_source("db")
    if url and source and source.name == "COMMANDLINE":
        from tunery.db_manager.url import DatabaseUrl

        if DatabaseUrl.parse(url).password:
            raise InvalidInput(
                "--db: other users of this machine can read a password on a command line. Leave it out of "
                "the URL and set DB_PASSWORD or TUNERY_DB_PASSWORD_FILE, or put the whole URL in TUNERY_DB"
            )
    return url
