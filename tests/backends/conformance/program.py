"""The one experiment that every backend runs. Its parameter tells a trial what to do."""

import json

from tests.support import manifests
from tests.support.cluster import BUSYBOX_IMAGE
from tunery.spec.submission import resolve

SCRIPT = """
trap 'exit 143' TERM
echo "doing $1"
echo loss=9
case $1 in
  good) echo loss=1 ;;
  fair) echo loss=2 ;;
  fail) echo it broke; exit 3 ;;
  wait) sleep 600 & wait ;;
esac
"""
LOSSES = {"good": ["9", "1"], "fair": ["9", "2"], "fail": ["9"], "wait": ["9"]}


def submission(folder, *acts, name="demo", retain=False, env=None, **spec):
    """Its trials do these things, one after another. Keywords replace fields of the spec."""
    command = ["sh", "-c", SCRIPT, "sh", "${trialParameters.x}"]
    defaults = {
        "algorithm": {"algorithmName": "random"},
        "parameters": [{"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": [*LOSSES]}}],
        "initialPoints": [{"x": act} for act in acts],
        "maxTrialCount": len(acts),
        "parallelTrialCount": 1,
    }
    template = {"image": BUSYBOX_IMAGE, "command": command, "retain": retain, "env": env}
    document = json.loads(manifests.with_template(template, **defaults | spec))
    document["metadata"]["name"] = name
    return resolve(manifests.experiment(json.dumps(document)), folder)
