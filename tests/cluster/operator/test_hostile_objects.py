"""What the CRD lets through gets a status, and can be deleted. TUNERY_FUZZ_OBJECTS makes it a long run."""

import copy
import os
import random

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import FROM_FILE, container, job, one_trial
from tests.support.operator_process import operator

COUNT = int(os.environ.get("TUNERY_FUZZ_OBJECTS", 120))
SEED = int(os.environ.get("TUNERY_FUZZ_SEED", 1))

VALUES = (
    *(
        None,
        True,
        0,
        -1,
        2**62,
        1e308,
        0.5,
        [],
        {},
        [[]],
        [None],
        [{}],
        {"": ""},
        [{"name": 1}],
        {"name": []},
    ),
    *("", " ", "nan", "-inf", "1e999", "0", "9" * 400, "\0", "\u202e", "../..", "*", "(" * 300, "x" * 20_000),
    *(
        "${trialParameters.y}",
        "${trialSpec.Labels[]}",
        "${",
        "$(A)",
        "#(",
        "suggestion",
        "Job",
        "pbt",
        "enas",
    ),
)
POD = {
    "metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}},
    "spec": {"tolerations": [{"key": "a"}], "containers": [{"name": "suggestion", "image": "a", "env": []}]},
}
SOUND = (
    experiment(suggestion={"podTemplate": POD}, earlyStopping={"algorithmName": "asha"}, maxDuration="1h"),
    experiment(initialPoints=[{"x": "0.5"}], warmStart={"experiment": "other"}, resumePolicy="FromVolume"),
    one_trial(
        "search",
        job(container("echo ${trialParameters.x}", env=[{"name": "A", "value": "b"}]), parallelism=1),
        {"primaryPodLabels": {"a": "b"}, "successCondition": "status.succeeded"},
        metricsCollectorSpec=FROM_FILE | {"source": {"filter": {"metricsFormat": ["(a)=(b)"]}}},
    ),
)
ANNOTATIONS = ("admission", "checked", "saved-status", "set-aside-as", "origin")


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(chance, number):
    manifest = copy.deepcopy(chance.choice(SOUND))
    for _ in range(chance.choice((1, 1, 2))):
        parent, key = chance.choice(list(places(manifest["spec"])))
        alike = [each for each in VALUES if type(each) is type(parent[key])]
        parent[key] = copy.deepcopy(chance.choice(alike if alike and chance.random() < 0.6 else VALUES))
    notes = {f"tunery/{chance.choice(ANNOTATIONS)}": chance.choice(("", "a accepted b", "a b", "é"))}
    manifest["metadata"] = {"name": f"s{number}", "annotations": notes if chance.random() < 0.2 else {}}
    return manifest


def test_no_object_that_the_crd_accepts_harms_the_operator(crds, namespace, tmp_path):
    chance = random.Random(SEED)
    namespace.kubectl("create", "quota", "no-pods", "--hard=count/replicasets.apps=0")
    manifests = [mutated(chance, number) for number in range(COUNT)]
    namespace.kubectl("create", "--validate=false", "--filename=-", documents=manifests, check=False)

    def answered():
        found = namespace.items("experiments")
        return all(condition(each, "Waiting") or condition(each, "Failed") for each in found) and found

    with operator(tmp_path, namespace, namespace) as process:
        found = namespace.wait(answered, "every experiment to fail or wait")
        assert len(found) > COUNT // 3
        waits = {each["metadata"]["name"]: condition(each, "Waiting") for each in found}
        bugs = {
            name: wait["message"]
            for name, wait in waits.items()
            if wait and wait["reason"] == "InternalError"
        }
        assert not bugs, process.log()[-6000:]
        namespace.kubectl("delete", "experiments", "--all", "--wait=false")
        namespace.wait(lambda: not namespace.items("experiments"), "every experiment to go")
        assert process.poll() is None


def test_two_releases_never_act_on_one_experiment(cluster, crds, namespace, tmp_path):
    (tmp_path / "second").mkdir()
    with (
        cluster.namespace() as other,
        operator(tmp_path, namespace, namespace) as first,
        operator(tmp_path / "second", other, namespace) as second,
    ):
        namespace.wait(lambda: all('"ready"' in each.log() for each in (first, second)), "both to lead")
        namespace.apply(*(experiment(f"s{number}", desiredState="Stopped") for number in range(12)))
        namespace.wait(
            lambda: all(
                each.get("status", {}).get("completionTime") for each in namespace.items("experiments")
            ),
            "all to end",
        )
        ended = [
            [line for line in each.log().splitlines() if "experiment ended" in line]
            for each in (first, second)
        ]
        assert len(ended[0]) + len(ended[1]) == 12
        namespace.delete("experiments", "--all")
