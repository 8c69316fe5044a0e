"""What is ended after a process's last test. `atexit` comes too late: xdist kills a worker that is slow."""

from contextlib import ExitStack

TEARDOWN = ExitStack()
