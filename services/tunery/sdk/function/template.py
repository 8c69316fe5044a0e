"""The trial template that calls a function, and the files that it needs."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tunery import trial
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.migrations import stored_function_id, stored_header
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.inputs.digests import FUNCTION, digest_of
from tunery.sdk.client import Client
from tunery.sdk.function import pack_pickle, pack_source
from tunery.sdk.function.fingerprint import Fingerprint, fingerprint
from tunery.sdk.function.migrations import bytecode_fingerprint
from tunery.trial import function_file
from tunery.trial.worker import Options


class FunctionTemplate(NamedTuple):
    template: dict[str, Any]
    files: dict[str, bytes | memoryview]
    """For the experiment's folder, by name. They replace those of an earlier call."""
    fingerprint: Fingerprint


def function_template(
    function: Callable[..., object],
    choices: Mapping[str, Mapping[str, object]],
    objective: str,
    options: Options,
    *,
    name: str,
    client: Client,
    home: str | os.PathLike[str] | None,
    kube: bool,
    image: str | None,
    revise: bool = False,
) -> FunctionTemplate:
    """Writes nothing. If the experiment exists with the same function, the template is the one that it has.

    So a template differs from the stored one only where the user has changed something, whichever release
    of Tunery or Python began the experiment.
    """
    if Path(sys.argv[0]) == Path(trial.__file__).with_name("__main__.py"):
        raise InvalidInput(
            'a trial imported a module that calls tune: put that under if __name__ == "__main__"'
        )
    if kube:
        packed = pack_source.as_variable(function, choices, objective, options)
        template = _for_cluster(packed, image, _stored_template(client, name), revise=revise)
        return FunctionTemplate(template, {}, Fingerprint({FUNCTION: pack_source.digest(packed)}, set()))
    parts = fingerprint(function, choices)
    current = digest_of(parts.digests)
    content, data = pack_pickle.pack(function, choices, objective, current, options)
    function_id = stored_function_id(_stored_template(client, name).get("command") or [])
    if not function_id or not _is_stored(
        function, current, function_id, Home.at(home).folder(name).path, revise=revise
    ):
        function_id = current
    return FunctionTemplate(
        {"command": [function_file.COMMAND, function_id]},
        {function_file.file_name(function_id): content, **data},
        parts,
    )


def _stored_template(client: Client, name: str) -> dict[str, Any]:
    with suppress(NotFound):
        stored = client.experiment(name)
        status = stored["status"]
        failed = any(each["type"] == "Failed" and each["status"] == "True" for each in status["conditions"])
        # A template that failed without one result may be the cause, and is not worth keeping.
        if not failed or status["trialsSucceeded"] or status["trialsEarlyStopped"]:
            return dict(stored["spec"]["trialTemplate"])
    return {}


def _is_stored(function: object, current: str, function_id: str, folder: Path, *, revise: bool) -> bool:
    """A function's id is its first fingerprint. Its file has the latest."""
    if function_id == current:
        return True
    header = stored_header(folder, function_id)
    if header and header["fingerprint"]:
        return header["fingerprint"] == current
    if header and header["python"] != function_file.PYTHON:
        if revise:
            return False
        raise Refused(
            f"{folder.name} was begun by an earlier Tunery under Python {header['python']}, and only that "
            f"version can tell whether this is the same function. Call tune once under Python "
            f"{header['python']}, after which any version resumes it; or pass revise=True"
        )
    return function_id == bytecode_fingerprint(function)


def _for_cluster(
    packed: str, image: str | None, stored: Mapping[str, Any], *, revise: bool
) -> dict[str, Any]:
    command, default_image = ["python3", "-u", "-c", pack_source.BOOTSTRAP], f"python:{function_file.PYTHON}"
    earlier = {each["name"]: each.get("value") for each in stored.get("env", ())}.get(function_file.VARIABLE)
    if earlier and pack_source.is_same_function(earlier, packed):
        # The choices and the objective are packed with it, and a revision may change them.
        if not revise:
            command, packed = stored["command"], earlier
        if re.fullmatch(r"python:3\.\d+", stored.get("image") or ""):
            default_image = stored["image"]
    return {"command": command, "image": image or default_image, "env": {function_file.VARIABLE: packed}}
