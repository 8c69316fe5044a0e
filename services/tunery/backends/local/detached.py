"""The process behind `tunery run --detach`. It is handed the experiment's lock, already held."""

import os
import subprocess
import sys
from contextlib import closing, nullcontext, suppress

from tunery.backends.client import Observer
from tunery.backends.local.store.home import ExperimentFolder, Home
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.trials.container import inherited_environment
from tunery.errors import PermanentError
from tunery.hints import command_line_spelling, is_on_command_line
from tunery.interrupts import run_interruptibly
from tunery.logs import configure_logging
from tunery.rpc import without_grpc_defaults
from tunery.rpc.process import PYTHON


def detach(folder: ExperimentFolder, lock: int, db_url: str) -> None:
    started_by = "command" if is_on_command_line() else "python"
    with folder.service_log("controller").open("ab") as log:
        # The first process forks and exits, so that the second is nobody's child to wait for.
        subprocess.run(
            [*PYTHON, "-m", __name__, str(folder.home.path), folder.name, str(lock), started_by],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=without_grpc_defaults(os.environ)
            | {"PATH": inherited_environment()["PATH"], "TUNERY_DB": db_url},
            pass_fds=[lock],
            start_new_session=True,
            check=True,
        )


async def _run_controller(folder: ExperimentFolder) -> None:
    from tunery.backends.local.controller import LocalController

    with closing(StateFile(folder.state)) as state:
        await LocalController(folder, state, os.environ["TUNERY_DB"], Observer()).run()


def _main(home: str, name: str, lock: str, started_by: str) -> None:
    os.set_inheritable(int(lock), False)
    if pid := os.fork():
        os.ftruncate(int(lock), 0)
        os.write(int(lock), f"{pid}\n".encode())
        return
    configure_logging()
    spelling = command_line_spelling() if started_by == "command" else nullcontext()
    with spelling, suppress(KeyboardInterrupt, PermanentError):
        run_interruptibly(_run_controller(Home.at(home).folder(name)))


if __name__ == "__main__":
    _main(*sys.argv[1:])
