"""Revisions that are made with kubectl."""

import pytest

import tunery
from tests.support.cluster_manifests import experiment

pytestmark = pytest.mark.usefixtures("release")


def grid(*values, script="echo loss=${trialParameters.x}", **spec):
    x = {"name": "x", "parameterType": "discrete", "feasibleSpace": {"list": values}}
    return experiment(
        script=script, algorithm={"algorithmName": "grid"}, parameters=[x], maxTrialCount=9, **spec
    )


def test_a_raised_revision_goes_on_and_one_that_lacks_an_answer_changes_nothing(namespace):
    client = tunery.Client(kube=True, namespace=namespace.name)
    namespace.apply(grid("2"))
    client.wait("search")

    changed = {"script": "echo loss=${trialParameters.x}.5", "revision": 2}
    namespace.apply(grid("1", "2", **changed))
    [event] = namespace.wait(
        lambda: namespace.items("events", "", "--field-selector=reason=RevisionRefused"), "the refusal"
    )
    assert "add {revision: 2, earlierResults: Compete} to spec.revisions" in event["message"]
    shown = client.experiment("search")
    assert ("revision" in shown["spec"], shown["status"]["conditions"][-2]["reason"]) == (
        False,
        "RevisionRefused",
    )

    namespace.apply(grid("1", "2", **changed, revisions=[{"revision": 2, "earlierResults": "Compete"}]))
    result = client.wait("search")

    assert [each.metrics["loss"] for each in result.trials] == [2, 1.5]
    assert [each["spec"].get("revision") for each in client.trials("search")] == [None, 2]
    assert "x: gains 1" in namespace.get("experiment", "search")["status"]["changes"][-1]["message"]
