"""The experiments that chaos runs take turns with."""

import itertools
import random

SEARCHES = (
    {"algorithm": {"algorithmName": "random"}, "earlyStopping": {"algorithmName": "asha"}},
    {"algorithm": {"algorithmName": "tpe"}, "maxTrialRetries": 1},
    {"algorithm": {"algorithmName": "grid"}},
    {
        "algorithm": {"algorithmName": "sobol"},
        "objective": {"type": "minimize", "objectiveMetricName": "loss", "goal": 1025},
    },
    {
        "algorithm": {"algorithmName": "random"},
        "objective": {"type": "maximize", "objectiveMetricName": "loss"},
        "earlyStopping": {
            "algorithmName": "medianstop",
            "algorithmSettings": [{"name": "start_step", "value": "1"}],
        },
    },
)
REPORTS = {
    "StdOut": 'echo "loss=$1"',
    "File": 'echo "loss=$1" >>"$TUNERY_METRICS_PATH"',
    "Push": "python -c 'import sys, tunery; tunery.report(loss=sys.argv[1])' $1",
}


def searches(seed, collectors, trials):
    """Endless pairs of a collector and the fields of a spec."""
    chance = random.Random(seed)
    for search, collector in zip(itertools.cycle(SEARCHES), itertools.cycle(collectors)):
        algorithm = search["algorithm"]
        if algorithm["algorithmName"] != "grid":
            setting = {"name": "random_state", "value": str(chance.randrange(2**31))}
            algorithm = algorithm | {"algorithmSettings": [setting]}
        x = {"name": "x", "parameterType": "int", "feasibleSpace": {"min": "0", "max": "999"}}
        fields = {
            "algorithm": algorithm,
            "parameters": [x],
            "maxTrialCount": trials,
            "parallelTrialCount": chance.randint(2, 4),
            "metricsCollectorSpec": {"collector": {"kind": collector}},
        }
        yield collector, search | fields
