import os

from tunery.cli.commands.db import DatabaseOption


def command(db: DatabaseOption = None) -> None:
    """Let a table that Katib created take more than 2^31 points. Locks the table while it is rewritten."""
    import asyncio

    from tunery.db_manager.environment import choose_database
    from tunery.db_manager.maintenance import widen_ids

    url = choose_database(db, os.environ)
    print(f"The ids in {url} are {'now' if asyncio.run(widen_ids(url)) else 'already'} 64 bits wide")
