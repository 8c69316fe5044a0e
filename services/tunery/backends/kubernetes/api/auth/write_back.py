"""Saves refreshed tokens in a kubeconfig, which kubectl and other processes read and write too."""

import errno
import fcntl
import math
import os
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from tunery.backends.kubernetes.api.auth.kubeconfig import read_text

_LOCK_PATIENCE_SECONDS = 2.0


@contextmanager
def one_process_at_a_time(file: Path) -> Iterator[None]:
    """Among Tunery's processes. kubectl fails if it finds its own lock taken, so that is not held here."""
    with ExitStack() as held:
        # The folder is locked, since saving replaces the file. Some network file systems have no such locks.
        with suppress(OSError):
            folder = os.open(file.resolve().parent, os.O_RDONLY)
            held.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def save_provider_config(file: Path, user: str, changes: Mapping[str, str]) -> None:
    """Set keys of the user's `auth-provider.config`. Raises OSError, or LookupError if that is gone."""
    with _kubectl_lock(file):
        # Nodes keep each value's quoting. Loading and dumping would unquote "1e3", a number to kubectl.
        try:
            document: Any = yaml.compose(read_text(file), yaml.SafeLoader)
            entry = next(e for e in _child(document, "users").value if _child(e, "name").value == user)
        except (yaml.YAMLError, ValueError, StopIteration):
            raise LookupError(f"the user {user!r} is no longer there") from None
        config = _child(_child(_child(entry, "user"), "auth-provider"), "config")
        config.value = [(key, value) for key, value in config.value if key.value not in changes]
        style = '"' if document.flow_style else None  # JSON stays JSON.
        config.value += [(_text(key, style), _text(value, '"')) for key, value in changes.items()]
        _replace(file.resolve(), yaml.serialize(document, width=math.inf, allow_unicode=True).encode())


def _child(node: object, name: str) -> yaml.Node:
    # Of two keys with one name, the last counts.
    for key, value in reversed(node.value) if isinstance(node, yaml.MappingNode) else ():
        if key.value == name and isinstance(value, yaml.Node):
            return value
    raise LookupError(f"the key {name!r} is not where it is expected")


def _text(value: str, style: str | None) -> yaml.Node:
    return yaml.ScalarNode("tag:yaml.org,2002:str", value, style=style)


@contextmanager
def _kubectl_lock(file: Path) -> Iterator[None]:
    """kubectl holds it for an instant. One that stays was left by a crash, and must not cost the tokens."""
    lock = Path(f"{file}.lock")
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while lock.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    with ExitStack() as held:
        with suppress(OSError):
            lock.touch(0, exist_ok=False)
            held.callback(lock.unlink, missing_ok=True)
        yield


def _replace(file: Path, content: bytes) -> None:
    """A crash or a full disk leaves the old file whole. The mode and the owner stay as they are."""
    with file.open("r+b") as old:
        status = os.fstat(old.fileno())
        try:
            descriptor, name = tempfile.mkstemp(prefix=f".{file.name}.", dir=file.parent)
            try:
                with open(descriptor, "wb") as new:
                    new.write(content)
                    new.flush()
                    os.fchown(descriptor, status.st_uid, status.st_gid)
                    os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
                    os.fsync(descriptor)
                os.replace(name, file)
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            # A file that is mounted into a container, or is someone else's, can only be written in place.
            if error.errno not in (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            old.write(content)
            old.truncate()
