"""The fields of a Job that a local run honours or refuses."""

import json
import time

import pytest

from tests.support.cluster_trials import container, job
from tests.support.projects import last_condition, manifest, state
from tunery.backends.local.store.home import Home
from tunery.backends.local.trials.admission import SKIP_ANNOTATION, admit
from tunery.backends.local.trials.attempt import Limits, Record
from tunery.backends.local.trials.job_limits import attempt_limits, is_retried
from tunery.errors import InvalidInput
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.template.render import render_trial_spec


def document(workload, **spec):
    return manifest(trialTemplate={"trialSpec": workload}, **{"maxTrialCount": 1} | spec)


def notices(written, folder, **update):
    return " ".join(
        admit(parse_experiment(written).model_copy(update=update), Home(folder).folder("a"), folder)[1]
    )


def test_a_trial_runs_in_its_working_directory_and_again_up_to_the_backoff_limit(project):
    (project.folder / "src").mkdir()
    workload = job(container("echo run >> runs; exit 3", workingDir="src"), backoffLimit=2)
    project.file.write_text(json.dumps(document(workload, maxTrialRetries=1)))
    project.run(status=1)

    [trial] = project.trials()
    assert (state(trial), last_condition(trial)["message"]) == ("Failed", "exit status 3")
    assert len(project.lines("src/runs")) == 6


def test_a_trial_that_passes_its_deadline_fails_even_if_it_then_exits_well(project):
    script = "echo run >> runs; echo loss=1; trap 'exit 0' TERM; sleep 600 & wait"
    project.file.write_text(
        json.dumps(document(job(container(script), activeDeadlineSeconds=1, backoffLimit=3)))
    )
    project.run(status=1)

    [trial] = project.trials()
    assert (state(trial), last_condition(trial)["message"]) == ("Failed", "it ran past activeDeadlineSeconds")
    assert project.lines("runs") == ["run"]


def test_a_jobs_deadline_spans_its_retries_and_a_pods_begins_anew():
    workload = job(
        container("true"), pod={"activeDeadlineSeconds": 10}, activeDeadlineSeconds=100, backoffLimit=2
    )
    spec, now = render_trial_spec(parse_experiment(document(workload)), "a", {"x": "1"}), time.time()
    expired = Record(pid=1, kill_at=now, written_at=now, limits=Limits(2, now - 1, now + 50))
    interrupted = Record(pid=1, interrupted=True, limits=Limits(1, now + 1, now + 1))

    def after(record):
        limits = attempt_limits(spec, record)
        return [limits.retries, limits.deadline - now, limits.job_deadline - now]

    assert is_retried(expired)
    assert after(expired) == pytest.approx([1, 10, 50], abs=0.9)
    assert after(interrupted) == pytest.approx([1, 10, 100], abs=0.9)


def test_a_job_without_a_backoff_limit_runs_once():
    spec = render_trial_spec(parse_experiment(document(job(container("true"), backoffLimit=None))), "a", {})
    assert attempt_limits(spec, Record()) == Limits()


def test_the_manifests_folder_stands_for_a_working_directory_of_the_image(tmp_path):
    said = notices(document(job(container("true", workingDir="/only/in/image"))), tmp_path)
    assert f"processes in {tmp_path}, without" in said
    assert "the workingDir /only/in/image" in said


@pytest.mark.parametrize(
    ("workload", "said"),
    [
        (job(container("true", workingDir="absent")), "the workingDir absent was not found"),
        (job(container("true", workingDir="/no/${trialParameters.x}")), "the workingDir /no/0 was not found"),
        (job(container("true"), activeDeadlineSeconds=0), "activeDeadlineSeconds: expected a whole number"),
        (job(container("true", envFrom=[{"secretRef": {"name": "a"}}])), "without its envFrom"),
        (
            job(container("true"), pod={"initContainers": [container("true", "a")]}),
            "without its initContainers",
        ),
    ],
)
def test_what_cannot_be_honoured_refuses_only_a_new_experiment(tmp_path, workload, said):
    with pytest.raises(InvalidInput, match=said):
        notices(document(workload), tmp_path)
    stored = ExperimentStatus(start_time="2030-01-01T00:00:00Z")
    assert f"processes in {tmp_path}," in notices(document(workload), tmp_path, status=stored)


def test_an_annotation_lets_a_local_run_leave_out_what_its_author_provides(tmp_path):
    written = document(job(container("true", envFrom=[{"secretRef": {"name": "a"}}])))
    written["metadata"]["annotations"] = {SKIP_ANNOTATION: "initContainers, envFrom"}
    assert "envFrom" in notices(written, tmp_path)
