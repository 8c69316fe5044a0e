"""A launcher that has loaded a tuned function, with its imports and its data, and never calls it.

Its supervisors fork their trials and execute nothing. So a trial costs one fork, and none sees what another
changed. Before it serves, it writes one line: empty, or why it must not be forked.
"""

import atexit
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress

from tunery import trial
from tunery.backends.local.trials.supervisor import fork_safety
from tunery.backends.local.trials.supervisor.forked_trial import ForkedTrials
from tunery.backends.local.trials.supervisor.launcher import serve, take_connection
from tunery.backends.local.trials.supervisor.supervision import RESET_SIGNALS
from tunery.trial import function_file


def _load(file: str) -> ForkedTrials | str:
    # As in a trial that has a fresh process, whatever the controller ignores.
    for number in set(RESET_SIGNALS) - {signal.SIGPIPE, signal.SIGXFSZ}:
        signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
    sys.argv[:] = [os.path.join(trial.__path__[0], "__main__.py"), file]
    own = fork_safety.open_files()
    try:
        call = function_file.load(file, warm_up=True)
    except BaseException:
        traceback.print_exc()
        return "fails"
    return fork_safety.obstacle(own) or ForkedTrials(call.run)


def _main(connection: socket.socket, file: str, log: str) -> None:
    # Only now, since `sys.stdout` has noted that it cannot seek, which holds for a trial's pipe too.
    with open(log, "ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if isinstance(trials := _load(file), str):
        atexit._run_exitfuncs()
        connection.sendall(trials.encode(errors="replace") + b"\n")
        return
    with suppress(ConnectionError):
        connection.sendall(b"\n")
        serve(connection, trials.run)
    # What a module has set up must last as long as a trial does.
    with suppress(ChildProcessError):
        while True:
            os.wait()
    atexit._run_exitfuncs()


if __name__ == "__main__":
    try:
        _main(take_connection(), *sys.argv[1:])
    finally:
        # With whatever a module has started. Supervisors have sessions of their own.
        os.killpg(0, signal.SIGKILL)
