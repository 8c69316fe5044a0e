"""What is refused about a trial's files, everywhere or on a cluster."""

import pytest

from tests.support.manifests import experiment, job, problem, with_template
from tunery.spec.checks.validation import check_for_cluster
from tunery.spec.template.outputs import outputs

SHORT = {"command": ["train", "${trialParameters.x}"], "image": "i", "workingDir": "/app"}
CONTAINER = {"name": "main", "image": "i", "command": ["train"], "workingDir": "/app"}


def from_file(path):
    return {
        "metricsCollectorSpec": {"collector": {"kind": "File"}, "source": {"fileSystemPath": {"path": path}}}
    }


@pytest.mark.parametrize(
    ("stated", "collected", "paths"),
    [
        ("runs", "/var/log/a.log", ["runs"]),
        (["./runs/", "runs/detect", "a/b"], "/var/log/a.log", ["runs", "a/b"]),
        (["logs/deep"], "logs/*/a.log", ["logs"]),
        ([], "./a.log", ["a.log"]),
    ],
)
def test_outputs_are_named_once(stated, collected, paths):
    spec = experiment(with_template(SHORT | {"outputs": stated}, **from_file(collected))).spec
    assert [str(each.path) for each in outputs(spec)] == paths


@pytest.mark.parametrize(
    ("output", "way_out"),
    [
        ("/data/out", "$(TUNERY_TRIAL_DIR)"),
        ("../out", "$(TUNERY_TRIAL_DIR)"),
        ("./", "name what the program writes"),
        ("runs/version_*", "the folder above"),
        ("runs\\detect", "separate folders with /"),
        ("runs, logs", "write a list"),
    ],
)
def test_an_output_is_a_plain_path_in_the_working_folder(output, way_out):
    line = problem(with_template(SHORT | {"outputs": [output]}))
    assert "spec.trialTemplate.outputs[0]" in line
    assert way_out in line


@pytest.mark.parametrize(
    ("template", "spec", "field", "way_out"),
    [
        (SHORT | {"workingDir": None}, from_file("logs/a.log"), "workingDir", "such as /app"),
        (SHORT, from_file("a.log"), "fileSystemPath.path", "logs/a.log"),
        (SHORT | {"outputs": ["model.pt"]}, {}, "outputs", "model.pt/"),
        (
            {"trialSpec": job(CONTAINER, restartPolicy="OnFailure"), "outputs": ["out"]},
            {},
            "restartPolicy",
            "maxTrialRetries",
        ),
    ],
)
def test_a_cluster_refuses_what_it_cannot_mount(template, spec, field, way_out):
    [fault] = check_for_cluster(experiment(with_template(template, **spec)))
    assert fault.path.endswith(field)
    assert way_out in fault.message
