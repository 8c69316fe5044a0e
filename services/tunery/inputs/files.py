"""The digest of a file, which a comment does not change. A file is read again only once it was touched."""

import ast
import hashlib
import os
import stat
import tomllib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from tunery.inputs.digests import MISSING, code_digest, digest_of
from tunery.inputs.syntax import parsed, two_forms

MAX_SOURCE_BYTES = 1 << 20
_MAX_HASHED_BYTES = 1 << 30
SHELL_SCRIPTS = (".sh", ".bash", ".zsh", ".sbatch", ".slurm")
_WITH_HASH_COMMENTS = (*SHELL_SCRIPTS, ".r", ".jl", ".pl", ".rb", ".ini", ".cfg", ".conf", ".gin")
_CODE = (*_WITH_HASH_COMMENTS, ".py", ".ipynb", ".js", ".lua", ".m", ".jar", ".yaml", ".yml", ".toml")


class Stamp(NamedTuple):
    """Differs once the file has been written to or replaced."""

    size: int
    modified: int
    changed: int
    inode: int


def stamp(path: Path) -> Stamp | None:
    """None unless it is a regular file: reading a pipe or a device could wait for ever."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := path.stat()).st_mode):
            return Stamp(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)
    return None


def kind(path: Path) -> str:
    """Its suffix, or else the one that its first line stands for."""
    if path.suffix or not stamp(path):
        return path.suffix.lower()
    with suppress(OSError), path.open("rb") as file:
        if (first := file.readline(200)).startswith(b"#!"):
            return ".py" if b"python" in first else ".sh"
    return ""


def is_code(path: Path) -> bool:
    """A program or its configuration, as opposed to data."""
    return (suffix := kind(path)) in _CODE or (not suffix and os.access(path, os.X_OK))


def source(path: Path) -> bytes:
    """Empty if it cannot be read, or is too large for a person to have written."""
    with suppress(OSError):
        if (found := stamp(path)) and found.size <= MAX_SOURCE_BYTES:
            return path.read_bytes()
    return b""


def file_digest(path: Path) -> str:
    with suppress(OSError):
        if found := stamp(path):
            return _digest(path, found)
    return MISSING


@lru_cache(maxsize=4096)
def _digest(path: Path, found: Stamp) -> str:
    if found.size > _MAX_HASHED_BYTES:
        return digest_of((found.size, found.modified))
    if is_code(path) and (content := source(path)):
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            return _without_comments(kind(path), content)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _without_comments(suffix: str, content: bytes) -> str:
    """Raises ValueError if that cannot be told."""
    if suffix == ".py" and (tree := parsed(content)):
        return code_digest(*two_forms(_without_searches(tree)))
    if suffix == ".toml":
        return digest_of(tomllib.loads(content.decode()))
    if suffix in (".yaml", ".yml"):
        # Events, since a file may hold tags that only its own program knows.
        fields = ("anchor", "tag", "implicit", "value")
        events = yaml.parse(content, yaml.SafeLoader)
        return digest_of([(type(each).__name__, *map(vars(each).get, fields)) for each in events])
    if suffix in _WITH_HASH_COMMENTS:
        lines = (line for line in content.splitlines() if line.strip())
        read = (b"#!", b"#SBATCH")
        return digest_of([each for each in lines if each.startswith(read) or each.lstrip()[:1] != b"#"])
    raise ValueError(f"comments in {suffix} are unknown")


def _without_searches(tree: ast.Module) -> ast.Module:
    """A module may hold both the function and the call that tunes it, whose budget is no part of a trial."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("tunery"), "tune")):
                node.args, node.keywords = [], []
            case ast.ImportFrom("tunery", names) if any(each.name == "tune" for each in names):
                for call in ast.walk(tree):
                    if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "tune":
                        call.args, call.keywords = [], []
    return tree
