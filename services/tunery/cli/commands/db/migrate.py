import os

from tunery.cli.commands.db import DatabaseOption


def command(db: DatabaseOption = None) -> None:
    """Create the tables, columns and index, as a DB manager does unless SKIP_DB_INITIALIZATION is set."""
    import asyncio

    from tunery.db_manager.environment import choose_database
    from tunery.db_manager.maintenance import migrate

    url = choose_database(db, os.environ)
    before, after = asyncio.run(migrate(url))
    change = f"is already at version {after}" if before == after else f"went from version {before} to {after}"
    print(f"The schema of {url} {change}")
