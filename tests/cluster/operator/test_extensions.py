"""The search extensions on a cluster, through kubectl and through `--kube`."""

import json

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import assigned
from tests.support.processes import tunery

SCRIPT = "echo gain=${trialParameters.x} size=$((${trialParameters.x} + ${trialParameters.pad}))"


def search(name, most=3, **spec):
    """Only x = 3 has a pad, which makes it too large."""
    defaults = {
        "objective": {
            "type": "maximize",
            "objectiveMetricName": "gain",
            "additionalObjectives": [{"type": "minimize", "metricName": "size"}],
            "constraints": [{"metricName": "size", "max": 3.5}],
        },
        "algorithm": {"algorithmName": "bayesianoptimization"},
        "parameters": [
            {"name": "x", "parameterType": "int", "feasibleSpace": {"min": 1, "max": most}},
            {"name": "pad", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 1}},
        ],
        "parameterConditions": [{"parameter": "pad", "when": "x", "in": [str(most)], "otherwise": "0"}],
        "initialPoints": [{"x": "1"}],
    }
    return experiment(name, SCRIPT, **defaults | spec)


def test_a_front_is_found_and_warm_starts_take_it_from_the_experiment_or_from_a_file(
    release, namespace, tmp_path
):
    def kube(*arguments):
        done = tunery(*arguments, "--kube", "--namespace", namespace.name)
        assert not done.returncode, done.stderr
        return done

    namespace.apply(search("first", maxTrialCount=5))
    status = namespace.finished("first")["status"]
    values = {each["metadata"]["name"]: assigned(each) for each in namespace.trials("first")}
    assert (len(values), status["trialsInfeasible"]) == (3, 1)
    assert [values[each["name"]] for each in status["paretoFront"]["trials"]] == ["2", "1"]
    assert "Pareto front (2;" in kube("show", "first").stdout

    (tmp_path / "first.csv").write_text(kube("trials", "first", "--csv").stdout)
    from_file = search("from-file", maxTrialCount=1, warmStart={"csv": "first.csv"})
    (tmp_path / "m.json").write_text(json.dumps(from_file))
    wider = {"maxTrialCount": 1, "warmStart": {"experiment": "first", "defaults": {"pad": 1}}}
    namespace.apply(
        search("copied", 2, **wider),
        search("orphan", warmStart={"experiment": "absent"}),
        from_file | {"metadata": {"name": "unread"}},
    )
    read = json.loads(kube("run", tmp_path / "m.json", "--json").stdout)
    assert len(read["spec"]["warmStart"]["results"]) == 3
    # The stored results have been through the API server, and are still the same.
    assert json.loads(kube("run", tmp_path / "m.json", "--json").stdout)["status"]["trials"] == 1

    copied = namespace.finished("copied")
    assert sorted(each["metrics"]["gain"] for each in copied["status"]["warmStartResults"]) == ["1", "2"]
    assert "1 with x outside the search space" in condition(copied, "WarmStartIncomplete")["message"]
    namespace.apply(search("chained", maxTrialCount=1, warmStart={"experiment": ["from-file", "copied"]}))
    sources = [each["source"] for each in namespace.finished("chained")["status"]["warmStartResults"]]
    assert "first.csv" in sources
    assert len(sources) == 3, "a result that came by two ways is taken once"
    assert "maxTrialCount: was 5, now 1" in kube("compare", "first", "copied").stdout
    for name, cause in (("orphan", "there is no experiment absent"), ("unread", "cannot read first.csv")):
        assert cause in condition(namespace.finished(name, "Failed"), "Failed")["message"]
