"""How a failed process's end is told: its exit status and its last lines."""

import os
import re
import signal
from pathlib import Path

EXCERPT_BYTES = 2000

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_a_terminal_shows(output: bytes) -> list[str]:
    """The lines without colours, and a redrawn line only once."""
    lines = output.decode(errors="replace").split("\n")
    return [_ESCAPES.sub("", line.rstrip("\r").rpartition("\r")[2]).rstrip() for line in lines]


def excerpt(output: bytes, count: int = 10) -> str:
    """The last lines that are not blank."""
    return "\n".join([line for line in as_a_terminal_shows(output[-EXCERPT_BYTES:]) if line][-count:])


def last_bytes(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size)
    except OSError:
        return b""


def last_lines(path: Path, count: int = 10) -> str:
    return excerpt(last_bytes(path, EXCERPT_BYTES), count)


def describe_exit(status: int) -> str:
    """Shells and container runtimes report a signal as 128 plus its number."""
    if status == 128 + signal.SIGKILL:
        return f"exit status {status} (SIGKILL, as when memory runs out)"
    if status - 128 in list(signal.Signals):
        return f"exit status {status} ({signal.Signals(status - 128).name})"
    return f"exit status {status}"
