"""The manual's kubectl patches."""

import re
import shlex
from pathlib import Path

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import FOREVER, assigned, container, job, running_pod, trial_of

MANUAL = (Path(__file__).resolve().parents[3] / "docs" / "reference" / "changes.md").read_text()
PATCHES = re.findall(r"^kubectl patch experiment demo .*\"wishes\".*$", MANUAL, re.MULTILINE)
SCRIPT = f"[ ${{trialParameters.lr}} = 0.5 ] && {{ {FOREVER}; }}; echo loss=${{trialParameters.lr}}"


def test_each_operation_is_one_patch(cluster, release):
    def patch(operation, trial="", state="Done"):
        [line] = [each for each in PATCHES if f'{{"{operation}"' in each]
        namespace.kubectl(*shlex.split(line.replace("TRIAL", trial))[1:])
        name = re.search(r'"wishes": ?{"(.*?)"', line.replace("TRIAL", trial))[1]
        namespace.wait(lambda: status().get("wishes", {}).get(name, {}).get("state") == state, operation)

    def status():
        return namespace.get("experiment", "demo")["status"]

    lr = {"name": "lr", "parameterType": "discrete", "feasibleSpace": {"list": ["0.5", "0.01"]}}
    template = {"trialSpec": job(container(SCRIPT)), "primaryContainerName": "main"}
    manifest = experiment("demo", parameters=[lr], trialTemplate=template, maxTrialCount=1)
    manifest["spec"]["initialPoints"] = [{"lr": "0.5"}]
    with cluster.namespace() as namespace:
        namespace.apply(manifest)
        endless = trial_of(running_pod(namespace, "demo"))
        patch("enqueue")
        patch("kill", endless)
        best = namespace.finished("demo")["status"]["currentOptimalTrial"]["bestTrialName"]
        assert assigned(namespace.get("trial", best), "lr") == "0.01"

        patch("exclude", best)
        assert "currentOptimalTrial" not in status()
        patch("include", best)
        patch("rerunFailed")
        patch("rerun", best)
        ended = namespace.finished("demo")
        rerun = ended["status"]["currentOptimalTrial"]["bestTrialName"]
        assert rerun != best
        patch("confirm", rerun)
        ended = namespace.finished("demo")["status"]
        assert (ended["confirmation"]["winner"], ended["trials"], len(ended["changes"])) == (rerun, 5, 7)

        for wish in ({"excluded": best}, {"kill": best, "exclude": best}, {"enqueue": {"lr": 0.5}}):
            assert namespace.patch(
                "experiment", "demo", {"spec": {"wishes": {"a": wish}}}, check=False
            ).returncode
        for limit in ("soon", "1h"):
            namespace.patch("experiment", "demo", {"spec": {"maxDuration": limit}})
        namespace.wait(lambda: len(status()["changes"]) > 7, "the record of an edit")
        assert [each["message"] for each in status()["changes"][7:]] == ["maxDuration: was not set, now 1h"]
        assert condition(namespace.get("experiment", "demo"), "Succeeded")
