"""The files that an experiment's trials read, going by their command."""

import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice, pairwise
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.inputs.digests import FILE, digest_of
from tunery.inputs.files import SHELL_SCRIPTS, is_code, kind, source, stamp
from tunery.inputs.imports import module_files, with_imports
from tunery.spec.model.experiment import Experiment
from tunery.spec.template.containers import containers
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery.spec.template.render import named_workload

_MOST_INCLUDED = 1000
_MOST_VARIANTS = 200
_SEPARATORS = re.compile(r"[\s=,;:|&()<'\"]+")
_BEFORE_AN_OUTPUT = re.compile(
    r">|tee|-o|--?(?!h[eo]ld)([a-z]+[-_.]){0,3}(out|output|log|save|results?)([-_]?(file|path|to))?"
)
_UNKNOWN_FOLDER = re.compile(r"^(\$\{?\w+\}?)?/")


def input_files(experiment: Experiment, workdir: Path, modules: Iterable[Path] = ()) -> dict[str, Path]:
    """By their names among the digests. `modules` are those that a tuned function needs."""
    included = (file for files in _included(experiment, workdir).values() for file in files)
    files = {*modules, *with_imports(included, [workdir])}
    named = named_files(experiment, workdir) | {_name(each, workdir): each for each in files}
    return {name: named[name] for name in sorted(named) if not is_ignored(experiment, name)}


def named_files(experiment: Experiment, workdir: Path) -> dict[str, Path]:
    """What the command and the variables name, and what that imports."""
    files: set[Path] = set()
    for container in containers(named_workload(experiment, "trial"), None):
        folder = workdir / str(container.fields.get("workingDir") or "")
        variables = {
            each.get("name"): str(each.get("value", "")) for each in container.fields.get("env") or ()
        }
        words = [*container.words("command"), *container.words("args"), *variables.values()]
        words = [variant for word in words for variant in _variants(experiment, word)]
        path = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH", "")).split(os.pathsep)
        folder = folder if os.path.isdir(folder) else workdir
        folders = [folder / each for each in ("", *path)]
        for file in _named(words, folders, set()):
            files |= with_imports([file], [file.parent, *folders])
    return {_name(each, workdir): each for each in files}


def included_lists(experiment: Experiment, workdir: Path) -> dict[str, str]:
    """The digests by which a new file in an included folder is a change."""
    lists = {}
    for pattern, files in _included(experiment, workdir).items():
        names = sorted(_name(each, workdir) for each in files)
        lists[f"the list of files in {pattern}"] = digest_of(
            [n for n in names if not is_ignored(experiment, n)]
        )
    return lists


def is_surely_read(experiment: Experiment, name: str, workdir: Path) -> bool:
    """It is not one that trials may be writing."""
    inputs = experiment.spec.inputs
    return _matches(name, (inputs and inputs.include) or ()) or is_code(path_of(name, workdir))


def is_ignored(experiment: Experiment, name: str) -> bool:
    spec, written = experiment.spec, experiment.spec.metrics_collector_spec.path
    patterns = [*((spec.inputs and spec.inputs.ignore) or ()), *(spec.trial_template.outputs or ())]
    return _matches(name, [*patterns, written.path] if written and written.path else patterns)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    path = name.removeprefix(FILE)
    return any(fnmatch(path, os.path.normpath(each) + end) for each in patterns for end in ("", "/*"))


def path_of(name: str, workdir: Path) -> Path:
    return workdir / name.removeprefix(FILE)


def _name(path: Path, workdir: Path) -> str:
    plain, base = Path(os.path.normpath(path)), os.path.normpath(workdir)
    return f"{FILE}{plain.relative_to(base) if plain.is_relative_to(base) else plain}"


def _included(experiment: Experiment, workdir: Path) -> dict[str, list[Path]]:
    included = {}
    for index, pattern in enumerate((experiment.spec.inputs and experiment.spec.inputs.include) or ()):
        whole = os.path.join(pattern, "**") if os.path.isdir(workdir / pattern) else pattern
        matches = (workdir / each for each in glob.iglob(whole, root_dir=workdir, recursive=True))
        files = list(islice((each for each in matches if _is_input(each)), _MOST_INCLUDED + 1))
        if not 0 < len(files) <= _MOST_INCLUDED:
            count = f"more than {_MOST_INCLUDED} files; name an index of them" if files else "no file"
            raise InvalidInput(f"spec.inputs.include[{index}]: in {workdir}, {pattern} matches {count}")
        included[pattern] = files
    return included


def _is_input(path: Path) -> bool:
    return bool(stamp(path)) and "__pycache__" not in path.parts


def _variants(experiment: Experiment, word: str) -> list[str]:
    """A placeholder in a path may choose among files."""
    lists = {each.name: each.feasible_space.values for each in experiment.spec.parameters}
    aliases = {each.name: each.reference for each in experiment.spec.trial_template.trial_parameters or ()}
    variants = [word]
    for found in PLACEHOLDER.finditer(word):
        values = lists.get(aliases.get(found[1], found[1])) or ["$"]
        filled = (each.replace(found[0], value) for each in variants for value in values)
        variants = list(islice(dict.fromkeys(filled), _MOST_VARIANTS))
    return variants


def _named(words: Sequence[str], folders: Sequence[Path], scripts: set[Path]) -> Iterator[Path]:
    """Also in the shell scripts among them. `scripts` holds those that were read."""
    bases = [folders[0]]
    for before, word in pairwise(["", *_pieces(words)]):
        if before == "cd":
            bases.append(bases[-1] / word)
        elif before in ("-m", "import", "from"):
            yield from module_files(f"{word}.__main__", [*bases, *folders])
        else:
            # As in "$(dirname "$0")/train.py".
            beside = (script.parent / _UNKNOWN_FOLDER.sub("", word) for script in list(scripts))
            for file in filter(stamp, [*(base / word for base in bases), *beside]):
                if _BEFORE_AN_OUTPUT.fullmatch(before.lower()) or _is_of_the_system(file, folders[0]):
                    continue
                yield file
                if kind(file) in SHELL_SCRIPTS and file not in scripts:
                    scripts.add(file)
                    lines = source(file).decode(errors="replace").splitlines()
                    code = [line for line in lines if not line.lstrip().startswith("#")]
                    yield from _named(code, [bases[-1], *folders], scripts)


def _pieces(words: Iterable[str]) -> Iterator[str]:
    """A word may be a path, `--flag=path`, or a whole script for a shell."""
    for word in words:
        pieces = list(filter(None, _SEPARATORS.split(word.replace(">", " > "))))
        if " " in word:
            # A path with a space in it: the word itself, a flag's value, or what a script has in quotes.
            pieces = [word, word.partition("=")[2], *pieces] if ">" not in word else pieces
            with suppress(ValueError):
                pieces += (each for each in shlex.split(word) if " " in each)
        yield from pieces


def _is_of_the_system(file: Path, workdir: Path) -> bool:
    """An interpreter, or a library's tool: a new version of one is no change."""
    is_installed = file.parent.name == "bin" and (
        not file.is_relative_to(workdir) or file.with_name("python").exists()
    )
    is_volatile = file.parts[1] in ("proc", "sys", "dev", "etc", "run")
    return is_installed or "site-packages" in file.parts or (is_volatile and not file.is_relative_to(workdir))
