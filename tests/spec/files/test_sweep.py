"""A sweep of Weights & Biases as a manifest. The expected arguments are those of the agent of wandb 0.32."""

import json
import math
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tunery.errors import InvalidInput
from tunery.spec.files.sweep.translation import translate_sweep
from tunery.spec.manifest import parse_manifest
from tunery.spec.search.definition import search_space
from tunery.spec.template.config import trial_config
from tunery.spec.template.render import render_trial_spec

START = "program: train.py\nmethod: random\nmetric: {name: val/acc, goal: maximize, target: 0.9}\n"
PARAMETERS = """
parameters:
  lr: {values: [1e-3]}
  bn: {values: [no, yes]}
  weights: {values: [null, balanced]}
  epochs: {value: 1e2}
  net: {parameters: {sizes: {values: [[8, 4]]}, act: {values: [relu]}, bias: {value: true}}}
"""
VALUES = {
    "bn": False,
    "epochs": 100,
    "lr": 0.001,
    "net": {"act": "relu", "bias": True, "sizes": [8, 4]},
    "weights": None,
}
PAIRS = [f"{name}={value}" for name, value in VALUES.items()]


def translated(text):
    manifest, notes = translate_sweep(text.encode(), "My Sweep.yaml")
    return parse_manifest(manifest.encode(), "experiment.yaml").choose().experiment, "\n".join(notes)


def first_trial(experiment):
    space = search_space(experiment)
    assignments = space.assignments(space.point_at(0))
    [container] = render_trial_spec(experiment, "t", assignments).run_spec["spec"]["template"]["spec"][
        "containers"
    ]
    return container["command"], yaml.safe_load(trial_config(experiment.spec, assignments))


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        ("args", [f"--{each}" for each in PAIRS]),
        ("args_no_hyphens", PAIRS),
        ("args_append_hydra", [f"+{each}" for each in PAIRS]),
        ("args_override_hydra", [f"++{each}" for each in PAIRS]),
        ("args_no_equals", [word for each in PAIRS for word in f"--{each}".split("=")]),
        ("args_no_boolean_flags", [f"--{each}" for each in PAIRS[1:]]),
        ("args_json", [json.dumps(VALUES)]),
    ],
)
def test_each_macro_gives_the_agents_arguments(macro, expected):
    command = f"command: ['${{env}}', '${{interpreter}}', '${{program}}', 7, '${{{macro}}}']\n"
    assert first_trial(translated(START + command + PARAMETERS)[0])[0] == [
        "python",
        "train.py",
        "7",
        *expected,
    ]


def test_the_parameters_are_in_the_file_that_wandb_reads_or_in_the_json_file():
    experiment, notes = translated(START + PARAMETERS)
    assert first_trial(experiment)[1] == {"wandb_version": 1} | {k: {"value": v} for k, v in VALUES.items()}
    assert experiment.spec.trial_template.env[0]["name"] == "WANDB_SWEEP_PARAM_PATH"
    assert "wandb.config" not in notes

    command, config = first_trial(translated(START + "command: [run, '${args_json_file}']" + PARAMETERS)[0])
    assert (command[1].endswith("/args.json"), config) == (True, VALUES)

    experiment, notes = translated(START + "command: [run, '${args_no_boolean_flags}']" + PARAMETERS)
    assert "bn" not in first_trial(experiment)[1]
    assert "parameters.bn reaches the program as an argument, but not in wandb.config" in notes


def test_a_variable_is_read_when_the_trial_starts():
    text = "command: [printf, '%s|', \"it's ${envvar:SET}/${envvar:UNSET}\", '${args_no_boolean_flags}']"
    command, _ = first_trial(translated(START + text + PARAMETERS)[0])
    printed = subprocess.check_output(command, env={"SET": "a b", "PATH": "/usr/bin:/bin"}, text=True)
    assert printed.split("|")[:-1] == ["it's a b/UNSET", *(f"--{each}" for each in PAIRS[1:])]


@pytest.mark.parametrize(
    ("fields", "expected", "note"),
    [
        ("min: 1, max: 9", ("int", 1, 9, None, "uniform"), ""),
        ("min: 0, max: 1.0", ("double", 0, 1, None, "uniform"), ""),
        ("distribution: uniform, min: 1, max: 9", ("double", 1, 9, None, "uniform"), ""),
        ("distribution: q_uniform, min: 30, max: 250, q: 8", ("int", 32, 248, 8, "uniform"), ""),
        ("distribution: q_uniform, min: 0, max: 0.52, q: 0.1", ("double", 0, 0.5, 0.1, "uniform"), ""),
        ("distribution: log_uniform, min: -2, max: 0", ("double", math.exp(-2), 1, None, "logUniform"), ""),
        ("distribution: log_uniform_values, min: 1e-5, max: 1", ("double", 1e-5, 1, None, "logUniform"), ""),
        (
            "distribution: inv_log_uniform, min: 0, max: 2",
            ("double", math.exp(-2), 1, None, "logUniform"),
            "",
        ),
        ("distribution: inv_log_uniform_values, min: 2, max: 5", ("double", 2, 5, None, "logUniform"), ""),
        ("distribution: q_log_uniform, min: 0, max: 3", ("int", 1, 20, 1, "logUniform"), ""),
        (
            "distribution: q_log_uniform_values, min: 1, max: 64, q: 8",
            ("int", 8, 64, 8, "logUniform"),
            "to 0",
        ),
        ("distribution: normal, mu: 1, sigma: 0.1", ("double", 0.7, 1.3, None, "normal"), "cut off"),
        ("distribution: q_normal", ("int", -3, 3, 1, "normal"), "cut off"),
        ("distribution: log_normal", ("double", math.exp(-3), math.exp(3), None, "logNormal"), "cut off"),
        ("distribution: q_log_normal, mu: 3", ("int", 1, 403, 1, "logNormal"), "cut off"),
        ("distribution: beta, a: 2, b: 5", ("double", 0, 1, None, "uniform"), "no beta"),
        ("distribution: q_beta, q: 0.25", ("double", 0, 1, 0.25, "uniform"), ""),
    ],
)
def test_each_distribution_keeps_its_range(fields, expected, note):
    experiment, notes = translated(f"{START}parameters: {{x: {{{fields}}}}}")
    [parameter] = experiment.spec.parameters
    space = parameter.feasible_space
    bounds = (each and float(each) for each in (space.min, space.max, space.step))
    assert (parameter.parameter_type, *bounds, space.distribution) == pytest.approx(expected)
    assert note in notes if note else "parameters.x" not in notes


def test_the_method_the_budget_and_the_stopping_are_carried_over_and_the_rest_is_named():
    experiment, notes = translated(
        START.replace("random", "grid")
        + "run_cap: 12\nearly_terminate: {type: hyperband, max_iter: 27, s: 2, strict: true}\njob: a/b\n"
        + "parameters: {x: {distribution: q_uniform, min: 1, max: 7, q: 2},"
        + " y: {values: [1], probabilities: [1]}}"
    )
    spec = experiment.spec
    assert (experiment.metadata.name, spec.algorithm.algorithm_name) == ("my-sweep", "grid")
    assert (spec.max_trial_count, spec.objective.type, spec.objective.goal) == (12, "maximize", 0.9)
    assert (spec.parameters[0].feasible_space.min, spec.parameters[0].feasible_space.max) == ("1", "5")
    settings = {each.name: each.value for each in spec.early_stopping.algorithm_settings}
    assert settings == {"start_step": "3", "eta": "3", "rungs": "2"}
    for named in ("job has no", "early_terminate.strict", "parameters.y.probabilities", "val/acc=0.5"):
        assert named in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: Experiment", "is not a sweep"),
        (START + "parameters:", "parameters: expected a mapping"),
        ("parameters: {x: {min: 1, max: 2}}", "program: is missing"),
        (START + "parameters: {x: {value: 1}}", "nothing to search"),
        (START + "parameters: {x: {min: 1}}", "parameters.x.max: expected a number, got nothing"),
        (START + "parameters: {x: {distribution: loguniform}}", "did you mean log_uniform"),
        (START + "parameters: {x: {distribution: log_uniform, min: 1, max: 4096}}", "are exponents"),
        (START + "command: [a, '${args}', '${args_json}']" + PARAMETERS, "values of bn in two ways"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InvalidInput, match=message):
        translated(text)


@settings(max_examples=20)
@given(st.text(""" "'\\$(){}[]#:,-=é10.""", min_size=1, max_size=6))
def test_text_reaches_the_program_as_it_was_written(text):
    parameters = json.dumps({"x": {"values": [text]}, "y": {"value": text}})
    command, _ = first_trial(translated(f"{START}parameters: {parameters}")[0])
    assert [word.replace("$$", "$") for word in command[2:]] == [f"--x={text}", f"--y={text}"]
