import pytest

from tests.support.cluster_trials import container, job, one_trial
from tunery.spec.checks.corrections import is_correction
from tunery.spec.checks.edits import frozen_differences
from tunery.spec.model.parse import parse_experiment

SCRIPT = "echo loss=${trialParameters.x}"
GPU = {"resources": {"limits": {"nvidia.com/gpu": 1}}}


@pytest.mark.parametrize(
    ("workload", "before_a_result", "after_one"),
    [
        (
            job(container(SCRIPT), pod={"tolerations": [{"key": "gpu"}], "nodeSelector": {"a": "b"}}),
            True,
            True,
        ),
        (job(container(SCRIPT, **GPU)), True, True),
        (job(container(SCRIPT, image="other")), True, False),
        (job(container(f"{SCRIPT}0", **GPU)), False, False),
        (job(container(SCRIPT)), False, False),
    ],
)
def test_placement_can_always_be_corrected_and_an_image_until_it_has_run(
    workload, before_a_result, after_one
):
    first, new = one_trial("s", job(container(SCRIPT))), parse_experiment(one_trial("s", workload))
    for status, expected in (({}, before_a_result), ({"trialsSucceeded": 1}, after_one)):
        stored = parse_experiment(first | {"status": status})
        assert is_correction(stored, frozen_differences(stored, new)) == expected
