"""DB managers for reading, one for each database, kept between calls since one takes a second to start."""

import asyncio
from typing import NamedTuple

import grpc

from tunery.backends.local.store.home import ExperimentFolder
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN
from tunery.rpc.process import ServiceProcess, db_manager_process


class _CachedReader(NamedTuple):
    process: ServiceProcess
    folder: ExperimentFolder
    database_file: tuple[int, int] | None


class ReaderProcesses:
    def __init__(self) -> None:
        self._kept: dict[str, _CachedReader] = {}
        self._turn = asyncio.Lock()

    async def channel(self, folder: ExperimentFolder, db_url: str) -> grpc.aio.Channel:
        """The caller closes it."""
        async with self._turn:
            kept = self._kept.get(db_url)
            # Its log went with that experiment; or the home was removed, with the file that it has open.
            if kept and (not kept.folder.path.exists() or kept.database_file != _database_file(folder)):
                await kept.process.stop()
                kept = None
            process = kept.process if kept else db_manager_process(folder.service_log("db-manager"), db_url)
            address = await process.address()
            self._kept[db_url] = kept or _CachedReader(process, folder, _database_file(folder))
        return open_channel(address, PLAIN)

    async def close(self) -> None:
        kept, self._kept = self._kept, {}
        await asyncio.gather(*(each.process.stop() for each in kept.values()))


def _database_file(folder: ExperimentFolder) -> tuple[int, int] | None:
    try:
        found = folder.home.default_db.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino
