"""Removes an experiment without writing to its state file, which is damaged or on a full disk."""

import asyncio
import logging
import shutil
from contextlib import closing, suppress

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.state import StateFile
from tunery.errors import TuneryError
from tunery.metrics.shipper import calling_db_manager
from tunery.rpc.channel import CALL_TIMEOUT, open_channel
from tunery.rpc.credentials import PLAIN
from tunery.rpc.process import db_manager_process
from tunery_proto.observations_pb2 import PurgeTrialsRequest
from tunery_proto.observations_pb2_grpc import ObservationsStub

log = logging.getLogger(__name__)

_PURGED_AT_ONCE = 200


async def make_room(folder: ExperimentFolder) -> None:
    """Remove what is large. Here and in `remove`, the caller holds the lock, and no trial runs."""
    await asyncio.to_thread(shutil.rmtree, folder.path / "trials", ignore_errors=True)
    for service_log in folder.path.glob("*.log"):
        service_log.unlink(missing_ok=True)


async def remove(folder: ExperimentFolder) -> None:
    """The files go first, to make room. A shared database is left alone: a copy of the home may own them."""
    names, shared = {record.stem for record in folder.records()}, None
    with suppress(TuneryError), closing(StateFile(folder.state, only_read=True)) as state:
        names.update(state.trial_names())
        shared = state.placement().db
    await asyncio.to_thread(folder.remove)
    left = "the points of %s are left in %s: %s"
    if shared:
        log.warning(left, folder.name, shared, "its state file could not be used")
    elif names and folder.home.default_db.exists():
        try:
            await _purge(folder, sorted(names))
        except (TuneryError, OSError) as error:
            log.warning(left, folder.name, folder.home.default_db, error)


async def _purge(folder: ExperimentFolder, names: list[str]) -> None:
    scratch = folder.path.with_name(f".purging-{folder.name}")
    scratch.mkdir(exist_ok=True)
    manager = db_manager_process(scratch / "db-manager.log", f"sqlite://{folder.home.default_db}")
    try:
        async with open_channel(await manager.address(), PLAIN) as channel:
            for start in range(0, len(names), _PURGED_AT_ONCE):
                request = PurgeTrialsRequest(trial_names=names[start : start + _PURGED_AT_ONCE])
                with calling_db_manager():
                    await ObservationsStub(channel).PurgeTrials(request, timeout=CALL_TIMEOUT)
    finally:
        await manager.stop()
        shutil.rmtree(scratch, ignore_errors=True)
