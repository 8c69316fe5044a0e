"""Small experiments for a cluster."""

from tests.support.cluster import BUSYBOX_IMAGE


def experiment(name="search", script="echo loss=${trialParameters.x}", **spec):
    """Two random trials of a shell script. Other keywords replace fields of the spec."""
    return {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": name},
        "spec": {
            "objective": {"type": "minimize", "objectiveMetricName": "loss"},
            "algorithm": {"algorithmName": "random"},
            "maxTrialCount": 2,
            "parameters": [
                {"name": "x", "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}}
            ],
            "trialTemplate": {"image": BUSYBOX_IMAGE, "command": ["sh", "-c", script]},
            **spec,
        },
    }
