"""Reading what a process wrote."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path

_FOLLOW_SECONDS = 0.2


async def read_output(path: Path, more_to_come: Callable[[], bool]) -> AsyncIterator[bytes]:
    """The file's bytes, for as long as it may grow. A new attempt's file is read from its start."""
    identity, offset = None, 0
    while True:
        going_on = more_to_come()
        if path.exists():
            with path.open("rb") as file:
                if identity != (identity := os.fstat(file.fileno()).st_ino):
                    offset = 0
                file.seek(offset)
                while chunk := file.read(1 << 16):
                    offset += len(chunk)
                    yield chunk
        if not going_on:
            return
        await asyncio.sleep(_FOLLOW_SECONDS)
