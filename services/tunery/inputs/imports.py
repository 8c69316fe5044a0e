"""The user's own modules that some code imports, found without running any of it."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from tunery.inputs.files import kind, source, stamp
from tunery.inputs.syntax import parsed

_OURS = ("tunery", "tunery_algorithms", "tunery_proto")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def with_imports(files: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """The files, and all that those in Python import from `folders`, from their own or as editable."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        if kind(file) == ".py" and (tree := parsed(source(file))):
            waiting += _imported(tree, file, folders)
    return found


def module_files(name: str, folders: Sequence[Path]) -> list[Path]:
    """What importing it runs: its packages and itself. Empty for a library."""
    package = name.partition(".")[0]
    if not package.isidentifier() or package in _OURS:
        return []
    for folder in folders:
        if not _is_library(folder) and (files := _files_under(folder, name)):
            return files
    with suppress(ImportError, ValueError):
        spec = None if package in sys.stdlib_module_names or package == "__main__" else find_spec(package)
        if spec and spec.origin and not _is_library(origin := Path(spec.origin)):
            return _files_under(origin.parents[1 if spec.submodule_search_locations else 0], name)
    return []


def _is_library(path: Path) -> bool:
    return not _LIBRARY_FOLDERS.isdisjoint(path.parts) or path.is_relative_to(sysconfig.get_path("stdlib"))


def _files_under(folder: Path, name: str) -> list[Path]:
    candidates = []
    for part in filter(None, name.split(".")):
        candidates += [folder / f"{part}.py", folder / part / "__init__.py"]
        folder /= part
    return list(filter(stamp, candidates))


def _imported(tree: ast.Module, file: Path, folders: Sequence[Path]) -> Iterator[Path]:
    beside = [] if stamp(file.with_name("__init__.py")) else [file.parent]
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                names, level = [each.name for each in aliases], 0
            case ast.ImportFrom(module, aliases, level):
                names = [f"{module or ''}.{each.name}" for each in aliases]
            case ast.Call(ast.Attribute(_, "import_module"), [ast.Constant(str(name))]):
                names, level = [name], 0
            case _:
                continue
        for name in names:
            if not level:
                yield from module_files(name, [*beside, *folders])
            elif level <= len(file.parents):
                yield from _files_under(file.parents[level - 1], "__init__")
                yield from _files_under(file.parents[level - 1], name)
