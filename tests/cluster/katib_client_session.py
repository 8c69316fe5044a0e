"""What a user of Katib's published client does. Runs in that client's environment, and prints what it saw.

usage: katib_client_session.py NAMESPACE IMAGE DB_MANAGER
"""

import json
import sys
from contextlib import redirect_stdout
from time import monotonic, sleep

from kubeflow import katib
from kubernetes.client import V1ObjectMeta

namespace, image, db_manager = sys.argv[1:]
client = katib.KatibClient(namespace=namespace)
PATIENCE = {"timeout": 300, "polling_interval": 1}


def printing(parameters):
    print(f"activation {parameters['activation']}")
    print(f"score={int(parameters['depth']) + float(parameters['rate'])}")


def pushing(parameters):
    from kubeflow import katib

    for step in (1, 2):
        katib.report_metrics({"score": int(parameters["depth"]) * step})


def from_models():
    container = {"name": "main", "image": image, "command": ["echo", "score=${trialParameters.n}"]}
    pod = {"containers": [container], "restartPolicy": "Never"}
    space = katib.V1beta1FeasibleSpace(min="1", max="9")
    spec = katib.V1beta1ExperimentSpec(
        objective=katib.V1beta1ObjectiveSpec(type="maximize", objective_metric_name="score"),
        algorithm=katib.V1beta1AlgorithmSpec(algorithm_name="random"),
        max_trial_count=1,
        parameters=[katib.V1beta1ParameterSpec(name="n", parameter_type="int", feasible_space=space)],
        trial_template=katib.V1beta1TrialTemplate(
            primary_container_name="main",
            trial_parameters=[katib.V1beta1TrialParameterSpec(name="n", reference="n")],
            trial_spec={"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": pod}}},
        ),
    )
    metadata = V1ObjectMeta(name="models")
    return katib.V1beta1Experiment(
        api_version="kubeflow.org/v1beta1", kind="Experiment", metadata=metadata, spec=spec
    )


def wait_until(check):
    deadline = monotonic() + PATIENCE["timeout"]
    while not check():
        assert monotonic() < deadline, "gave up waiting"
        sleep(0.5)


def assignments(holder):
    return {each.name: each.value for each in holder.parameter_assignments}


def points(trial):
    return [each.metric.value for each in client.get_trial_metrics(trial, db_manager_address=db_manager)]


def tune(name, objective, parameters, **options):
    client.tune(
        name,
        objective=objective,
        parameters=parameters,
        base_image=image,
        objective_metric_name="score",
        **options,
    )


def session():
    depth = {"depth": katib.search.int(min=1, max=9)}
    others = {
        "rate": katib.search.double(min=0.1, max=0.2),
        "activation": katib.search.categorical(["relu", "tanh"]),
    }
    tune("printing", printing, depth | others, max_trial_count=2, retain_trials=True)
    tune("pushing", pushing, depth, max_trial_count=1, metrics_collector_config={"kind": "Push"})
    client.create_experiment(from_models())
    for name in ("printing", "pushing", "models"):
        client.wait_for_experiment_condition(name, **PATIENCE)

    best = client.get_optimal_hyperparameters("printing")
    (pushed,) = client.list_trials("pushing")
    yield "best", {"assignments": assignments(best), "score": best.observation.metrics[0].max}
    yield "trials", {each.metadata.name: assignments(each.spec) for each in client.list_trials("printing")}
    yield (
        "details",
        {each["name"]: each["metrics"][0].latest for each in client.get_success_trial_details("printing")},
    )
    yield "points", points(best.best_trial_name)
    yield "log", list(client.get_job_logs("printing", best.best_trial_name))
    yield "pushed", {"depth": assignments(pushed.spec)["depth"], "points": points(pushed.metadata.name)}
    yield "from models", assignments(client.get_optimal_hyperparameters("models"))
    suggestion = client.get_suggestion("printing")
    yield (
        "suggestion",
        [
            suggestion.spec.algorithm.algorithm_name,
            suggestion.spec.requests,
            suggestion.status.suggestion_count,
        ],
    )

    # The client sends the whole object back with its version, so the status must be at rest.
    wait_until(
        lambda: (
            "services"
            not in client.custom_api.get_namespaced_custom_object(
                "kubeflow.org", "v1beta1", namespace, "experiments", "printing"
            )["status"]
        )
    )
    client.edit_experiment_budget("printing", max_trial_count=3)
    wait_until(lambda: len(client.get_success_trial_details("printing")) == 3)
    yield (
        "after the edit",
        client.wait_for_experiment_condition("printing", **PATIENCE).status.trials_succeeded,
    )

    client.delete_experiment("printing")
    wait_until(lambda: len(client.list_experiments()) == 2)
    yield (
        "after the deletion",
        {"trials": len(client.list_trials("printing")), "points": points(best.best_trial_name)},
    )


with redirect_stdout(sys.stderr):
    seen = dict(session())
print(json.dumps(seen))
