"""A trial's outputs, configuration and checkpoint on the experiment's volume."""

from tests.support.cluster import BUSYBOX_IMAGE
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import RESTRICTED
from tests.support.cluster_trials import assigned, ended_trial, outcome, running_pod, stored_values

# A loss is the attempt and then the step. The first attempt fails, and the second is evicted.
TRAINING = """
echo >> $TUNERY_TRIAL_DIR/attempts; attempt=$(wc -l < $TUNERY_TRIAL_DIR/attempts)
step=$(cat $TUNERY_CHECKPOINT_DIR/step || echo 1)
[ -e logs/m.csv ] || echo step,loss,configured > logs/m.csv
trap 'exit 0' TERM
for step in $step $((step + 1)); do
    echo $step > $TUNERY_CHECKPOINT_DIR/step
    echo "$step,$attempt.$step,$(cut -d ' ' -f 2 ${trialSpec.Config})" >> logs/m.csv
done
case $attempt in 1) exit 1;; 2) while :; do sleep 0.2; done;; esac
"""


def test_an_evicted_trial_goes_on_from_its_checkpoint_and_a_failed_one_starts_clean(cluster, release):
    template = {
        "image": BUSYBOX_IMAGE,
        "command": ["sh", "-c", TRAINING],
        "workingDir": "/app",
        "config": "train.yaml",
        "configText": "x: 7",
        "resumable": True,
    }
    source = {"fileSystemPath": {"path": "logs/m.csv", "format": "CSV"}}
    manifest = experiment(
        trialTemplate=template,
        metricsCollectorSpec={"collector": {"kind": "File"}, "source": source},
        maxTrialCount=1,
        maxTrialRetries=1,
    )
    manifest["spec"]["objective"]["additionalMetricNames"] = ["configured"]
    with cluster.namespace(labels=RESTRICTED) as namespace:
        cluster.provide_volume(namespace, "search-random")
        namespace.apply(manifest)
        name = namespace.wait(lambda: namespace.trials("search"), "a trial")[0]["metadata"]["name"]
        namespace.wait(lambda: "2.2" in stored_values(release, name), "its second attempt")
        pod = running_pod(namespace, "search")["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/{namespace.name}/pods/{pod}/eviction"
        namespace.kubectl("create", f"--raw={path}", "--filename=-", documents=[eviction])
        trial = ended_trial(namespace, "search")
        assert outcome(trial)[0] == "Succeeded"
        assert stored_values(release, name) == ["2.1", "3.2", "3.3"]
        assert stored_values(release, name, "configured") == [assigned(trial)] * 3
