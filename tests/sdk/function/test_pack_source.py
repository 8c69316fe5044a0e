"""A function's source, run as a cluster would: by a Python that has nothing of ours."""

import dataclasses
import enum
import functools
import json
import math as maths
import subprocess
import sys
import xml.dom.minidom
from fractions import Fraction

import numpy as np
import pytest

import tunery
from tests.support import waiting
from tunery import report
from tunery.sdk.declared_space import DeclaredSpace
from tunery.sdk.function import pack_source
from tunery.trial import function_file
from tunery.trial.reporting import MARKER

SCALES = {"big": 100}
DATA = np.zeros(3)


@dataclasses.dataclass
class Model:
    weight: float = SCALES["big"]

    def score(self, x):
        return self.weight * factorial(x)


@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def run(function, collector="StdOut", space=None, **params):
    choices = DeclaredSpace(space or {"shape": [(1, 2)]}).choices
    env = {
        function_file.VARIABLE: pack_source.as_variable(function, choices, "loss"),
        "TUNERY_PARAMS": json.dumps(params),
        "TUNERY_COLLECTOR": collector,
    }
    return subprocess.run(
        [sys.executable, "-IS", "-c", pack_source.BOOTSTRAP], env=env, capture_output=True, text=True
    )


def test_a_function_is_packed_with_the_imports_constants_and_code_that_it_uses():
    offset = 0.5

    def train(n, shape: np.ndarray):
        import tunery as inner

        tunery.report(a=maths.floor(Fraction(7, 2)))
        inner.report(b=sum(shape))
        report(text="$(not expanded)")
        return Model().score(n) + offset

    done = run(train, n=3, shape="(1, 2)")

    reported = [json.loads(line.removeprefix(MARKER)) for line in done.stdout.splitlines()]
    assert reported == [{"a": 3}, {"b": 3}, {"text": "$(not expanded)"}, {"loss": 600.5}], done.stderr


def test_a_trials_parameters_folders_and_callbacks_are_there_without_tunery(tmp_path):
    def train(folder, shape):
        import os

        import tunery.callbacks
        from tunery import checkpoint_dir

        os.environ["TUNERY_TRIAL_DIR"] = folder
        print(
            tunery.params() == {"folder": folder, "shape": (1, 2)},
            checkpoint_dir().relative_to(tunery.trial_dir()),
        )
        tunery.callbacks.XGBoostCallback()

    done = run(train, folder=str(tmp_path), shape="(1, 2)")

    assert done.stdout == "True checkpoint\n", done.stderr
    assert done.stderr.endswith("No module named 'xgboost'\n")


def test_choices_may_hold_infinity_and_nan():
    def train(clip, limits, level):
        print([clip, limits, level])

    level = enum.IntEnum("Level", ["LOW", "HIGH"])
    space = {"clip": [1.0, maths.inf], "limits": [None, (-maths.inf, maths.nan)], "level": list(level)}
    assert (
        run(train, space=space, clip="inf", limits="(-inf, nan)", level=2).stdout == "[inf, (-inf, nan), 2]\n"
    )
    assert run(train, space=space, clip=1.0, limits="None", level=1).stdout == "[1.0, None, 1]\n"
    with pytest.raises(tunery.TuneryError, match="the choices of clip are not plain values"):
        run(train, space={"clip": [Fraction(1, 3)]})


def test_a_traceback_quotes_the_source():
    def train():
        return 1 / 0

    assert "return 1 / 0" in run(train).stderr


def uses_data():
    return DATA.sum()


def uses_a_local_module():
    return waiting.PATIENCE


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (uses_data, "DATA is a ndarray"),
        (uses_a_local_module, "tests.support.waiting is a file on this machine"),
        (lambda: 1, "has no `def` or `class`"),
    ],
)
def test_what_cannot_be_packed_is_refused_with_the_reason(function, reason):
    with pytest.raises(tunery.TuneryError, match=reason):
        tunery.tune(function, {}, minimize="loss", kube=True)


def test_a_sub_module_that_its_package_does_not_load_is_imported():
    def train():
        return len(xml.dom.minidom.parseString("<a><b/><b/></a>").getElementsByTagName("b"))

    done = run(train)

    assert done.stdout == f'{MARKER}{{"loss": 2}}\n', done.stderr


def folds(x=None):
    report(loss=1)
    return 2


def test_pushing_from_an_image_without_tunery_says_what_is_missing():
    assert "the image has no Tunery" in run(folds, collector="Push").stderr


def test_it_pushes_through_the_tunery_of_the_image(project):
    template = {
        "command": [sys.executable, "-c", pack_source.BOOTSTRAP],
        "env": {function_file.VARIABLE: pack_source.as_variable(folds, {}, "loss")},
    }
    constant = {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": ["a"]}}
    pushing = {"collector": {"kind": "Push"}}
    project.write(template=template, parameters=[constant], metricsCollectorSpec=pushing).run()

    points = project.json("metrics", project.trials()[0]["metadata"]["name"])
    assert [(each["name"], each["value"]) for each in points] == [
        ("loss", "1"),
        ("loss", "2"),
        ("returned:loss", "2"),
    ]
