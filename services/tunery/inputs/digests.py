"""An experiment's digests, by the name under which a change is reported."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress

from tunery.spec.model.experiment import Experiment

ANNOTATION = "tunery/inputs"
MISSING = "missing"
"""The digest of a file that is gone."""
FUNCTION = "the function"
FILE = "the file "
"""Before the path of a file, which is relative to the folder in which trials run if it lies there."""

Digests = Mapping[str, str]


def digest_of(value: object) -> str:
    # Which characters `repr` escapes depends on the version of Python.
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def code_digest(whole: object, without_printing: object) -> str:
    first = digest_of(whole)
    return f"{first}/{first if without_printing is whole else digest_of(without_printing)}"


def is_of_python(digest: str) -> bool:
    return "/" in digest


def differs_only_in_printing(was: str, now: str) -> bool:
    return is_of_python(was) and was.partition("/")[2] == now.partition("/")[2]


def recorded(experiment: Experiment) -> Digests | None:
    """None for an experiment that has none, as one of release 0.1.0."""
    with suppress(KeyError, ValueError, AttributeError):
        stored = json.loads(experiment.metadata.annotations[ANNOTATION])
        return {name: str(digest) for name, digest in stored.items()}
    return None


def with_digests(experiment: Experiment, digests: Digests) -> Experiment:
    return experiment.with_annotations({ANNOTATION: json.dumps(digests, sort_keys=True)})


def changed(was: Digests, now: Digests) -> list[str]:
    """What comes or goes needs no mention, since what refers to it has changed too."""
    return sorted(name for name in was.keys() & now.keys() if was[name] != now[name])
