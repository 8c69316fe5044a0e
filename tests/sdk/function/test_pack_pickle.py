import io
import pickle
import pickletools

import pytest

import tunery
import tunery.spec
from tunery import NotFound, report
from tunery.sdk.function.pack_pickle import pack
from tunery.trial.function_file import import_path

DIMENSIONS = [
    tunery.uniform(0, 1, step=0.5),
    tunery.log_uniform(1, 2),
    tunery.normal(0, 1),
    tunery.log_normal(1, 2),
    tunery.integer(1, 9, step=2),
    tunery.integer(1, 9, log=True),
    tunery.choice([1, 2], ordered=False),
    tunery.choice([abs, None]),
]


def test_our_objects_are_stored_by_their_public_names_only():
    dimensions = DIMENSIONS

    def train(model):
        return dimensions, report, tunery.report, NotFound, model and model.spec

    file = io.BytesIO(pack(train, {}, "loss", "fingerprint", {}).content)
    pickle.load(file)
    start = file.tell()
    texts = [argument for _, argument, _ in pickletools.genops(file) if isinstance(argument, str)]
    file.seek(start)

    assert {each for each in texts if each.startswith("tunery")} == {"tunery"}
    assert pickle.load(file)[0](None) == (DIMENSIONS, report, report, NotFound, None)


@pytest.mark.parametrize("base", ["/old", "/new"])
def test_a_trial_finds_the_scripts_modules_first_and_only_its_own_standard_library(base):
    def library(prefix):
        return [f"{prefix}/lib/{each}" for each in ("python311.zip", "python3.11", "python3.11/lib-dynload")]

    theirs, ours = "/a/lib/python3.11/site-packages", "/b/lib/python3.11/site-packages"

    assert import_path(["/project", *library(base), theirs], [*library("/new"), ours]) == [
        "/project",
        *library("/new"),
        theirs,
        ours,
    ]
