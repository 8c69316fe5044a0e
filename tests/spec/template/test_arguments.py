"""Flags, options with several values and inactive parameters, as the program gets them."""

import re
import shlex
import subprocess

import pytest

from tests.support.manifests import experiment, job, load, with_template
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import expand_references, primary_container

LISTS = {
    "amp": ["", "--amp"],
    "layers": ["64 32", "8"],
    "more": ["--tag 'a b' --cost $HOME", ""],
    "text": ["two words", ""],
    "opt": ["adam", "sgd"],
    "m": ["0.9", "0.5"],
    "nesterov": ["--nesterov", ""],
    "z": ["1", "2"],
}
CONDITIONS = [{"parameter": name, "when": "opt", "in": ["sgd"]} for name in ("m", "nesterov", "z")]
CONDITIONS[2]["otherwise"] = "0"
SPEC = {
    "parameters": [
        {"name": name, "parameterType": "categorical", "feasibleSpace": {"list": values}}
        for name, values in LISTS.items()
    ],
    "parameterConditions": CONDITIONS,
}
FIRST = {name: LISTS[name][0] for name in ("amp", "layers", "more", "text", "opt")}
PRINT = ["printf", "%s,"]


def placed(text):
    return re.sub(r"@(\w+)", r"${trialParameters.\1}", text)


def received(template, **values):
    manifest = with_template(template | {"readsParams": True}, **SPEC)
    assert load(manifest).warnings == []
    found = primary_container(render_trial_spec(experiment(manifest), "t", FIRST | values))
    words = [expand_references(word, {}) for word in (*found["command"], *found.get("args", ()))]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.split(",")[:-1]


FORMS = {
    "short": lambda line: {"command": [*PRINT, *line.split()]},
    "job": lambda line: {"trialSpec": job({"name": "c", "command": PRINT, "args": line.split()})},
    "script": lambda line: {"command": ["sh", "-c", f"{shlex.join(PRINT)} {line}; true"]},
    "passed on": lambda line: {"command": ["sh", "-c", 'printf %s, "$@"', "sh", *line.split()]},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("line", "values", "expected"),
    [
        ("@amp --layers @layers", {}, ["--layers", "64", "32"]),
        ("@amp --layers @layers", {"amp": "--amp", "layers": "8"}, ["--amp", "--layers", "8"]),
        ("@more", {}, ["--tag", "a b", "--cost", "$HOME"]),
        ("--a @text --b=@layers", {}, ["--a", "two words", "--b=64 32"]),
        ("--a @text", {"text": ""}, ["--a", ""]),
        ("--m @m @nesterov --v --m=@m +optim.m=@m --z @z", {}, ["--v", "--z", "0"]),
        ("--v @nesterov --pair @m @m", {}, ["--v"]),
        (
            "--m @m @nesterov",
            {"opt": "sgd", "m": "0.5", "nesterov": "--nesterov"},
            ["--m", "0.5", "--nesterov"],
        ),
        ("@m --pair @m @opt", {}, ["0.9", "--pair", "0.9", "adam"]),
    ],
)
def test_arguments_arrive_as_a_person_would_type_them(form, line, values, expected):
    assert received(FORMS[form](placed(line)), **values) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ({"command": [*PRINT, '"@amp"', '"@layers"']}, ["", "64 32"]),
        ({"command": [*PRINT, "@amp", "@layers", "--m=@m"], "verbatim": True}, ["", "64 32", "--m=0.9"]),
        ({"command": ["sh", "-c", 'printf %s, "$1" "$2"', "sh", "@amp", "@layers"]}, ["", "64 32"]),
        ({"command": ["sh", "-c", 'm=@m; [ -n @m ] && printf %s, $m "@layers"']}, ["0.9", "64 32"]),
    ],
)
def test_a_value_can_be_kept_as_one_argument(template, expected):
    assert received(template | {"command": list(map(placed, template["command"]))}) == expected


def test_arguments_that_are_all_left_out_leave_none():
    template = {"trialSpec": job({"name": "c", "command": [*PRINT, "a"], "args": [placed("@amp")]})}
    assert received(template) == ["a"]
