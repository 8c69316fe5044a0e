"""Awkward values, through the kubelet's own expansion and a real shell."""

import hashlib

from tests.support.cluster_trials import (
    FROM_FILE,
    METRICS_FILE,
    container,
    ended_trial,
    job,
    observed,
    one_trial,
)

X = "${trialParameters.x}"
VALUE = f"""a  'b' "c" $(V) $(TUNERY_PARAMS) $$ $HOME `d` \\ * ; 8080 {METRICS_FILE} é"""


def test_a_value_reaches_the_program_as_it_was_chosen(cluster, release):
    digest = hashlib.sha256((VALUE * 3).encode()).hexdigest()
    script = f"""printf %s "$1" "$V" {X} | sha256sum | grep {digest} && echo loss=1 >{METRICS_FILE}"""
    main = container(script, args=["sh", X], env=[{"name": "V", "value": X}])
    parameters = [{"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": [VALUE]}}]
    with cluster.namespace() as namespace:
        namespace.apply(
            one_trial("awkward", job(main), parameters=parameters, metricsCollectorSpec=FROM_FILE)
        )
        assert observed(ended_trial(namespace, "awkward"))["latest"] == "1"
