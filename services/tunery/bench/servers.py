"""Private services for a load test, each in a process of its own. Entering one gives its address."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from subprocess import PIPE

from tunery.errors import InvalidInput, PermanentError
from tunery.rpc.environment import without_server_settings


@asynccontextmanager
async def db_manager(url: str | None = None) -> AsyncIterator[str]:
    """On the database at the URL, or on a temporary SQLite file."""
    with tempfile.TemporaryDirectory(prefix="tunery-bench-") as folder:
        # The URL may hold a password, which every user of the machine could read in a command line.
        async with _serving("db-manager", {"TUNERY_DB": url or f"sqlite:///{folder}/bench.db"}) as address:
            yield address


def suggestion() -> AbstractAsyncContextManager[str]:
    return _serving("suggestion", {})


@asynccontextmanager
async def _serving(service: str, settings: Mapping[str, str]) -> AsyncIterator[str]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tunery", "serve", service, "--listen", "127.0.0.1:0", "--supervised"),
            *("--log-level", "error", "--log-format", "text"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            env={**without_server_settings(os.environ), **settings},
            # Ctrl-C must not reach it before the rows are deleted.
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        try:
            address = (await process.stdout.readline()).decode().strip()
            if not address:
                kind = InvalidInput if await process.wait() == 2 else PermanentError
                log.seek(0)
                raise kind(
                    f"the {service} service did not start: {log.read().strip().removeprefix('error: ')}"
                )
            yield address
        finally:
            process.stdin.close()
            await process.wait()
