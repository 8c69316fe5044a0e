"""The DB manager's settings from a URL, from Katib's environment variables, or from both."""

import os
from collections.abc import Mapping
from dataclasses import replace

from tunery.db_manager.url import DEFAULT_PORTS, OPTIONS, DatabaseUrl, Kind
from tunery.errors import InvalidInput

# By DB_NAME: the kind, the variables' prefix, and Katib's default host and user.
_KATIB: dict[str, tuple[Kind, str, str, str]] = {
    "mysql": ("mysql", "KATIB_MYSQL_DB_", "katib-mysql", "root"),
    "postgres": ("postgresql", "KATIB_POSTGRESQL_DB_", "katib-postgres", "katib"),
}


def choose_database(
    text: str | None, environment: Mapping[str, str], *, must_be_named: bool = False
) -> DatabaseUrl:
    """The database that the URL names, or else Katib's variables, or else the local state folder's.

    The environment fills in the password and the options that a URL leaves out.
    """
    variables = {name: value for name, value in environment.items() if value}
    url = DatabaseUrl.parse(text) if text else _from_katib(variables)
    if url is None and must_be_named:
        raise InvalidInput("name the database with --db, TUNERY_DB or Katib's DB_NAME")
    if url is None:
        home = os.path.abspath(os.path.expanduser(variables.get("TUNERY_HOME", ".tunery")))
        return DatabaseUrl("sqlite", os.path.join(home, "metrics.db"))
    if url.kind == "sqlite":
        return url
    named = {name: variables.get(f"TUNERY_DB_{name.upper()}") for name in OPTIONS}
    options = {name: value for name, value in named.items() if value} | url.options
    if url.password:
        options.pop("password_file", None)
    if not text and "sslrootcert" not in options:
        options.setdefault("sslmode", "require" if "sslcert" in options else "disable")  # as Katib connects
    password = "" if "password_file" in options else url.password or variables.get("DB_PASSWORD", "")
    return replace(url, password=password, options=options)


def skips_initialization(environment: Mapping[str, str]) -> bool:
    value = environment.get("SKIP_DB_INITIALIZATION", "")
    if value.lower() not in ("", "false", "0", "true", "1"):
        raise InvalidInput(f"SKIP_DB_INITIALIZATION must be true or false, got {value!r}")
    return value.lower() in ("true", "1")


def _from_katib(variables: Mapping[str, str]) -> DatabaseUrl | None:
    name = variables.get("DB_NAME")
    if name is None:
        return None
    if name not in _KATIB:
        raise InvalidInput(f"DB_NAME is the kind of database: it must be mysql or postgres, got {name!r}")
    kind, prefix, host, user = _KATIB[name]
    port = variables.get(f"{prefix}PORT", str(DEFAULT_PORTS[kind]))
    if not (port.isascii() and port.isdigit() and 0 < int(port) <= 65535):
        raise InvalidInput(f"{prefix}PORT must be a number from 1 to 65535, got {port!r}")
    mode = variables.get("KATIB_POSTGRESQL_SSL_MODE") if kind == "postgresql" else None
    return DatabaseUrl(
        kind,
        database=variables.get(f"{prefix}DATABASE", "katib"),
        host=variables.get(f"{prefix}HOST", host).strip("[]"),
        port=int(port),
        user=variables.get("DB_USER", user),
        options={"sslmode": mode} if mode else {},
    )
