"""Private services for a load test, each in a process of its own. Entering one gives its address."""

import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from tunery.errors import InvalidInput, PermanentError
from tunery.rpc.process import ServiceNotStarting, ServiceProcess, db_manager_process

_BAD_INPUT_STATUS = 2


def db_manager(url: str | None = None) -> AbstractAsyncContextManager[str]:
    """On the database at the URL, or on a temporary SQLite file."""
    return _serving(lambda folder: db_manager_process(folder / "log", url or f"sqlite://{folder}/bench.db"))


def suggestion() -> AbstractAsyncContextManager[str]:
    return _serving(lambda folder: ServiceProcess("suggestion", folder / "log", {}))


@asynccontextmanager
async def _serving(service_in: Callable[[Path], ServiceProcess]) -> AsyncIterator[str]:
    with tempfile.TemporaryDirectory(prefix="tunery-bench-") as folder:
        service = service_in(Path(folder).absolute())
        try:
            address = await service.address()
        except ServiceNotStarting as error:
            kind = InvalidInput if error.exit_status == _BAD_INPUT_STATUS else PermanentError
            raise kind(f"the {service.name} service did not start: {error.cause}") from None
        try:
            yield address
        finally:
            await service.stop()
