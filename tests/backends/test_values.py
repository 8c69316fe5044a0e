"""A value reaches the program as it was chosen: in every form of template, under every collector."""

import argparse
import json
import os
import subprocess

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.kubernetes_objects import config, experiment_and_trial
from tests.support.manifests import experiment, job, with_template
from tunery.backends.environment import trial_environment
from tunery.backends.kubernetes.operator.workloads.manifest import workload_manifest
from tunery.backends.local.store.home import Home
from tunery.backends.local.trials.container import local_command, masked_spec
from tunery.spec.model.workload_kinds import pod_templates
from tunery.spec.template.workload import expand_references
from tunery_algorithms.space.dimensions import Continuous

X = "${trialParameters.x}"
SHOW = 'printf "%s\\0" "$@" "$V" "$TUNERY_PARAMS"\n'
PIECES = ["8000", "/data/run", "/data/run/m.log", "/base.pt", "$(V)", "$(TUNERY_PARAMS)", "$$", "$HOME", X]
VALUES = st.lists(st.sampled_from([*PIECES, *" \n'\"\\`$()*;&#é-"]), max_size=6).map("".join)
COLLECTORS = {
    "StdOut": None,
    "Push": None,
    "File": {"fileSystemPath": {"path": "/data/run/m.log"}},
    "TensorFlowEvent": {"fileSystemPath": {"path": "/data/run"}},
    "PrometheusMetric": {"httpGet": {"port": 8000}},
    "Custom": {"fileSystemPath": {"path": "/data/run/m.log"}},
}
FORMS = ["short", "script", "command-line", "job", "job-as-in-katib", "config-map", "pytorch"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("my runs")
    (made / "show").write_text(SHOW)
    return made


def manifest(form, kind, parameter=None):
    """Its program gets the value, the value in an option, the collector's folder and its port."""
    words = ["sh", "show", X, f"--x={X}", "/data/run", "8000"]
    command = {
        "script": ["sh", "-c", f'sh show "{X}" --x={X} /data/run 8000'],
        "command-line": [" ".join(words)],
        "job-as-in-katib": ["sh", f"show {X}", *words[3:]] if kind in ("StdOut", "File") else words,
    }.get(form, words)
    container = {"image": "a", "command": command, "env": [{"name": "V", "value": X}]}
    workload = job({"name": "pytorch", **container})
    if form == "pytorch":
        replicas = {"pytorchReplicaSpecs": {"Master": workload["spec"]}}
        workload = {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "spec": replicas}
    template = container if form in FORMS[:3] else {"trialSpec": workload}
    if form == "config-map":
        template = {"configMap": {"configMapName": "c", "templatePath": "t"}}
    custom = {"customCollector": {"name": "c", "image": "c"}} if kind == "Custom" else {}
    collection = {"collector": {"kind": kind, **custom}, "source": COLLECTORS[kind]}
    spec = {"parameters": [parameter]} if parameter else {}
    data = {"t": json.dumps(workload)}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": data}
    text = (
        f"{with_template(template, metricsCollectorSpec=collection, **spec)}\n---\n{json.dumps(config_map)}"
    )
    return experiment(text).to_dict()


def run(argv, env, folder):
    env = {"PATH": os.environ["PATH"], **env}
    done = subprocess.run(argv, env=env, cwd=folder, capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


def seen_locally(written, value, folder):
    loaded, trial = experiment_and_trial(written, value)
    env, spec = trial_environment(loaded, trial, "db:1"), masked_spec(loaded, trial)
    command = local_command(loaded, trial, spec, Home(folder).folder("demo"), folder, env=env, port=37311)
    return run(command.argv, command.env, folder)


def seen_in_a_pod(written, value, folder):
    [pod] = pod_templates(workload_manifest(config(), *experiment_and_trial(written, value)))
    container, env = pod.containers[0], {}
    for variable in container["env"]:
        env[variable["name"]] = expand_references(variable["value"], env)
    words = [*container["command"], *container.get("args", ())]
    return run([expand_references(word, env) for word in words], env, folder)


@pytest.mark.parametrize("kind", COLLECTORS)
@pytest.mark.parametrize("form", FORMS)
def test_any_text_arrives_as_it_is_while_the_templates_own_paths_and_port_move(folder, form, kind):
    written = manifest(form, kind)
    own = str(Home(folder).folder("demo").metrics("trial"))
    moved = [own if kind in ("File", "TensorFlowEvent") else "/data/run"]
    moved.append("37311" if kind == "PrometheusMetric" else "8000")

    @settings(max_examples=4)
    @given(value=VALUES)
    @example(value="8000")
    @example(value="/data/run/base.pt")
    @example(value="a :8000 '/data/run/m.log' \"$(V)\" $$ `b` \\\n")
    def check(value):
        def expected(places):
            return [value, f"--x={value}", *places, value, json.dumps({"x": value})]

        assert seen_in_a_pod(written, value, folder) == expected(["/data/run", "8000"])
        if form != "pytorch" and kind != "Custom":
            assert seen_locally(written, value, folder) == expected(moved)

    check()


@pytest.mark.parametrize("seen", [seen_locally, seen_in_a_pod])
@settings(max_examples=25)
@given(number=st.floats(allow_nan=False, allow_infinity=False))
@example(number=-5.1e-05)
@example(number=1e-05)
@example(number=1e16)
@example(number=1e-300)
@example(number=-1e22)
def test_argparse_yaml_and_json_read_a_number(folder, seen, number):
    dimension = Continuous("x", number, number, logarithmic=False, normal=False)
    text = dimension.text(number)
    # What release 0.1.0 recorded is the same point, so it is not suggested again.
    assert dimension.parse(text) == dimension.parse(repr(number)) == number

    double = {"name": "x", "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}}
    argument, _, _, _, variable, params = seen(manifest("short", "StdOut", double), repr(number), folder)
    parser = argparse.ArgumentParser(exit_on_error=False)
    parser.add_argument("--x", type=float)
    assert argument == variable == text
    assert parser.parse_args(["--x", argument]).x == number
    for read in (yaml.safe_load(argument), yaml.safe_load(params)["x"], json.loads(params)["x"]):
        assert (type(read), read) == (float, number)
