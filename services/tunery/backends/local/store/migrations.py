"""Brings an experiment's folder from an earlier format to the current one.

Format 1 named the interpreter, the home and our modules: in the command of a trial of `tune`, and in its
pickled function. Format 2 names none of them.
"""

import io
import json
import os
import pickle
import re
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

from tunery.trial import function_file

_OLD_WORKER = ["-m", "tunery.sdk.worker"]
_OLD_FILE = re.compile(r"function-([0-9a-f]{16})\.pickle")

# Pickle's opcodes that leave one of our functions or classes on the stack, by its name in format 1.
_GLOBALS = {
    (f"tunery.{module}", name): f"ctunery\n{name}\n".encode()
    for module, names in {
        "errors": "TuneryError TemporaryError PermanentError InvalidInput NotFound Refused",
        "sdk.client": "Client",
        "sdk.optimizer": "Optimizer Suggestion",
        "sdk.reporting": "report",
        "sdk.results": "Result TrialResult TuningFailed",
        "sdk.space": "choice integer log_normal log_uniform normal uniform",
        "sdk.tuning": "tune",
    }.items()
    for name in names.split()
} | {
    # These classes have no public name: they are `type(tunery.uniform(0, 1))` and `type(tunery.choice([]))`.
    ("tunery.sdk.space", "Range"): b"cbuiltins\ntype\n(ctunery\nuniform\n(K\x00K\x01tRtR",
    ("tunery.sdk.space", "Choice"): b"cbuiltins\ntype\n(ctunery\nchoice\n(]tRtR",
}
_IMPORT_MODULE = ("cloudpickle.cloudpickle", "subimport")
_UNREADABLE = (FileNotFoundError, EOFError, pickle.UnpicklingError, ValueError, IndexError)


def stored_function_id(command: Sequence[str]) -> str | None:
    """The id of the function that a stored command calls, in any format; None for another command."""
    if len(command) == 2 and command[0] == function_file.COMMAND:
        return command[1]
    found = list(command[2:-1]) == _OLD_WORKER and _OLD_FILE.fullmatch(os.path.basename(command[-1]))
    return found[1] if found else None


def stored_header(folder: Path, function_id: str) -> function_file.Header | None:
    """The header of a function's file, in any format; None if the file is gone or damaged."""
    with suppress(*_UNREADABLE), (folder / function_file.file_name(function_id)).open("rb") as file:
        return cast(function_file.Header, pickle.load(file))
    with suppress(*_UNREADABLE), _old_file(folder, function_id).open("rb") as file:
        return _header(file)
    return None


def to_format_2(db: sqlite3.Connection, folder: Path) -> list[Path]:
    """Run inside a transaction. Returns the files that may go once it is committed."""
    for (text,) in db.execute("SELECT document FROM experiment").fetchall():
        experiment = json.loads(text)
        template = experiment["spec"]["trialTemplate"]
        if function_id := stored_function_id(template.get("command") or []):
            old, new = _old_file(folder, function_id), folder / function_file.file_name(function_id)
            # A file that is there already is at least as recent, and may hold a fingerprint.
            if not new.exists():
                # The results must open without it, and the script can write it again.
                with suppress(*_UNREADABLE):
                    _write_durably(new, _function_file(old.read_bytes()))
            template["command"] = [function_file.COMMAND, function_id]
            db.execute("UPDATE experiment SET document = ?", (json.dumps(experiment),))
            db.execute(
                "UPDATE trials SET document = json_set(document, ?, json(?))",
                ("$.spec.runSpec.spec.template.spec.containers[0].command", json.dumps(template["command"])),
            )
            return [old] if new.exists() else []
    return []


def _write_durably(path: Path, content: bytes) -> None:
    with (partial := path.with_suffix(".partial")).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _old_file(folder: Path, function_id: str) -> Path:
    return folder / f"function-{function_id}.pickle"


def _header(file: BinaryIO) -> function_file.Header:
    path, cells = pickle.load(file)
    minor = next((found[1] for each in path if (found := re.search(r"/python3(\d+)t?\.zip$", each))), None)
    # A script may have taken that entry off its path.
    python = f"3.{minor}" if minor else function_file.PYTHON
    return function_file.Header(python=python, fingerprint=None, path=path, cells=cells)


def _function_file(content: bytes) -> bytes:
    """Rewritten opcode by opcode, since loading it would run the user's code and need the same Python."""
    import pickletools

    file = io.BytesIO(content)
    output = [pickle.dumps(_header(file))]
    memo: list[object] = []
    # What the last two opcodes pushed, as far as it is text or a global's module and name.
    before: object = None
    last: object = None
    while file.tell() < len(content):
        for opcode, argument, position in pickletools.genops(file):
            code, pushed = content[position : file.tell()], argument
            if opcode.name == "FRAME":
                continue  # Frames are optional, and their lengths would no longer be right.
            if opcode.name == "MEMOIZE":
                memo.append(last)
                output.append(code)
                continue
            if opcode.name in ("BINGET", "LONG_BINGET"):
                pushed = memo[int(argument or 0)]
            elif opcode.name == "STACK_GLOBAL":
                pushed = (str(before), str(last))
                code = pickle.POP * 2 + _GLOBALS[pushed] if pushed in _GLOBALS else code
            elif opcode.name == "TUPLE1" and before == _IMPORT_MODULE and str(last).startswith("tunery."):
                # cloudpickle imports each of our modules whose name the function happens to use.
                code = pickle.POP + b"Vtunery\n" + code
            output.append(code)
            before, last = last, pushed
    return b"".join(output)
