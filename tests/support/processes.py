"""Tunery's commands and services as real processes."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

TUNERY = [sys.executable, "-m", "tunery"]


def tunery(*arguments, **options):
    """Run a command to its end. No command may end in a traceback of its own."""
    done = subprocess.run([*TUNERY, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "in _run_module_as_main" not in done.stderr, done.stderr
    return done


@dataclass
class Served:
    process: subprocess.Popen
    address: str


@contextmanager
def serving(*arguments, listen="127.0.0.1:0", **options):
    """Run `tunery serve ARGUMENTS` for the length of the block."""
    command = [*TUNERY, "serve", *map(str, arguments), "--listen", listen, "--supervised"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, f"the service ended with status {process.wait()}"
            yield Served(process, address)
        finally:
            process.kill()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
