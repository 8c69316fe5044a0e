import pytest

from tests.support.manifests import (
    CONFIG_MAP,
    PYTORCH,
    SHORT,
    WORKFLOW,
    edited,
    experiment,
    job,
    load,
    problem,
    problems,
    with_template,
)
from tunery.spec.checks.validation import check_experiment, check_for_cluster
from tunery.spec.model.experiment import Algorithm

MAIN = {"name": "main", "image": "trainer:1", "command": ["train"]}
CONTAINER = "spec.trialTemplate.trialSpec.spec.template.spec.containers[0]"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "maxTrialCount",
            "maxTrailCount",
            ":10: spec.maxTrailCount: unknown field (did you mean maxTrialCount?)",
        ),
        ("maxTrialCount", "max_trial_count", "unknown field (did you mean maxTrialCount?)"),
        ("objectiveMetricName", "metricName", "unknown field (did you mean objectiveMetricName?)"),
        ("list:", "values:", "unknown field (did you mean list?)"),
        ("  maxTrialCount", "    maxTrialCount", "it belongs in spec; check its indentation"),
        ("maxTrialCount: 30", "colour:", "spec.colour: unknown field; the fields here are objective, "),
        ("maximize", "maximum", ":7: spec.objective.type: expected minimize or maximize, got 'maximum' (did"),
        ("    objectiveMetricName: accuracy\n", "", ":6: spec.objective.objectiveMetricName: is missing"),
        ("30", "0", "spec.maxTrialCount: must be at least 1, got 0"),
        ("30", "2.5", "expected a whole number, got '2.5'"),
        ("30", "true", "expected a whole number, got 'true'"),
        ("0.99", ".nan", "expected a finite number, got '.nan'"),
        ("0.99", "1e999", "expected a finite number, got '1e999'"),
        ('"0.0001"', "2", ":15: spec.parameters[0].feasibleSpace.min: 2 is above max, 1.5"),
        ('"0.0001"', "0", "spec.parameters[0].feasibleSpace.min: logUniform needs a value above 0, got 0"),
        ('"no"', "{a: b}", "spec.parameters[1].feasibleSpace.list[0]: expected text, got a mapping"),
        ("accuracy", '"acc\\u200buracy"', "holds an invisible character"),
        ("digits", "My_Digits", "metadata.name: 'My_Digits' must be lower-case letters, digits and hyphens"),
        ("digits", "../digits", "as in digits"),
        ("digits", "d" * 43, "metadata.name: has 43 characters: shorten it to 42"),
        ("digits", "digits\n  namespace: A", "metadata.namespace: 'A' must be"),
        (
            "digits",
            "digits\n  labels: {a.io/b: c d}",
            ":5: metadata.labels.a.io/b: 'c d' cannot be a label's",
        ),
        ("maxTrialCount: 30", "algorithm: {algorithmName: tpee}", "(did you mean tpe?)"),
        ("maxTrialCount: 30", "earlyStopping: {algorithmName: none}", "spec.earlyStopping.algorithmName"),
        (
            "Parameters.lr}",
            "Parameters.lrr}",
            ":23: spec.trialTemplate.command[2]: ${trialParameters.lrr} names no",
        ),
        ("Parameters.lr}", "Parameter.lr}", "'${trialParameter.lr}' is not a placeholder"),
        (
            "${trialParameters.lr}",
            "$(trialParameters.lr)",
            "is not a placeholder: write ${trialParameters.NAME}",
        ),
        (
            "${trialParameters.lr}",
            "${trialSpec.Name}",
            "make it the reference of an entry in trialParameters",
        ),
        ("${trialParameters.lr}", "{{.Trial}}", "holds a Go template"),
        ("    command", "    args: [a]\n    command", "add the arguments to command"),
        ("    command", "    resources: {cpu: 1}\n    command", "resources: takes requests and limits"),
        ("    command", "    env: [A=1]\n    command", "env[0]: expected a mapping, got 'A=1'"),
        ("    command", "    env: {A=B: 1}\n    command", "env[0]: 'A=B' cannot name a variable"),
        ("    command", "    trialSpec: {}\n    command", "it has command and trialSpec"),
    ],
)
def test_one_mistake_gives_one_message(old, new, said):
    assert said in problem(edited(SHORT, old, new))


def test_faults_of_shape_and_of_meaning_are_reported_together_in_the_files_order():
    text = SHORT
    for old, new in [
        ("digits", "Digits"),
        ("maximize", "most"),
        ("maxTrialCount: 30", "maxTrials: 30"),
        ('"0.0001"', "7"),
        ("    - name: mode\n", "    - name: mode\n      name: again\n"),
        ("Parameters.lr}", "Parameters.rate}"),
    ]:
        text = edited(text, old, new)
    assert [line.split(": ")[:2] for line in problems(text)] == [
        ["m.yaml:4", "metadata.name"],
        ["m.yaml:7", "spec.objective.type"],
        ["m.yaml:10", "spec.maxTrials"],
        ["m.yaml:15", "spec.parameters[0].feasibleSpace.min"],
        ["m.yaml:19", "spec.parameters[1].name"],
        ["m.yaml:24", "spec.trialTemplate.command[2]"],
    ]


def test_the_longest_name_leaves_room_for_a_trials_suffix():
    text = SHORT + "  algorithm: {algorithmName: tpe}"
    assert experiment(edited(text, "digits", "d" * 54))
    assert "shorten it to 54" in problem(edited(text, "digits", "d" * 55))


@pytest.mark.parametrize("field", ["tolerations", "nodeSelector", "affinity"])
def test_scheduling_fields_in_the_spec_point_to_both_pods(field):
    said = problem(f"{SHORT}  {field}: []\n")
    assert said.startswith(f"m.yaml:24: spec.{field}: ")
    assert f"spec.suggestion.podTemplate.spec.{field}" in said
    assert "spec.trialTemplate.trialSpec" in said


def pytorch_job(**replicas):
    return {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "spec": {"pytorchReplicaSpecs": replicas}}


WORKER = {"template": {"spec": {"containers": [MAIN]}}}


@pytest.mark.parametrize(
    "master", [{}, None, {"replicas": 1}, {"template": {"spec": {"containers": []}}}, "a"]
)
def test_a_replica_without_containers_is_refused_by_its_path(master):
    said = problem(with_template({"trialSpec": pytorch_job(Master=master, Worker=WORKER)}))
    assert "spec.trialTemplate.trialSpec.spec.pytorchReplicaSpecs.Master: has no containers" in said


@pytest.mark.parametrize("stated", [None, {"training.kubeflow.org/job-role": "master"}])
def test_with_only_workers_the_first_is_primary(stated):
    text = with_template({"trialSpec": pytorch_job(Worker=WORKER), "primaryPodLabels": stated})
    assert experiment(text).spec.trial_template.primary_pod_labels == {
        "training.kubeflow.org/replica-type": "worker",
        "training.kubeflow.org/replica-index": "0",
    }


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ({}, "spec.trialTemplate: give one of command, trialSpec and configMap; it has none"),
        ({"command": []}, "spec.trialTemplate.command: must not be empty"),
        ({"command": "python a.py"}, "expected a list, got 'python a.py': put it in brackets"),
        ({"command": [""]}, "command[0]: is empty: name the program"),
        ({"trialSpec": job(MAIN), "image": "a"}, "spec.trialTemplate.image: goes with command"),
        ({"trialSpec": job(MAIN) | {"apiVersion": "v1"}}, "a Job has apiVersion batch/v1"),
        (
            {"trialSpec": {"apiVersion": "batch/v1"}},
            "trialSpec.kind: expected a name such as Job, got nothing",
        ),
        ({"trialSpec": job()}, "spec.template.spec.containers: is missing"),
        ({"trialSpec": pytorch_job()}, "pytorchReplicaSpecs: needs at least one replica"),
        ({"trialSpec": job(MAIN, restartPolicy="Always")}, "a Job takes Never or OnFailure, got 'Always'"),
        (
            {"trialSpec": job({"name": "${trialParameters.x}"})},
            "the container that trains needs a fixed name",
        ),
        ({"trialSpec": job({"image": "a"})}, f"{CONTAINER}.name: is missing"),
        ({"trialSpec": job(MAIN | {"comand": ["a"]})}, f"{CONTAINER}.comand: is not a field of a container"),
        ({"trialSpec": job(MAIN | {"args": "a b"})}, f"{CONTAINER}.args: expected a list"),
        ({"trialSpec": job(MAIN | {"args": [{"a": "b"}]})}, f"{CONTAINER}.args[0]: expected text"),
        ({"trialSpec": job(MAIN | {"env": {"A": "b"}})}, f"{CONTAINER}.env: expected a list"),
        (
            {"trialSpec": job(MAIN, {"name": "proxy"})},
            "primaryContainerName: is missing: say which of main, proxy",
        ),
        ({"trialSpec": job(MAIN), "primaryContainerName": "x"}, "has no container 'x'; it has: main"),
    ],
)
def test_a_workload_that_cannot_run_is_refused(template, said):
    assert said in problem(with_template(template))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "{spec: {tolerations",
            "{tolerations: {tolerations",
            "podTemplate.tolerations: a pod template has only",
        ),
        ("algorithmName: tpe", "algorithmName: multivariate_tpe", "(did you mean multivariate-tpe?)"),
        ("reference: lr", "reference: lrate", "trialParameters[0].reference: 'lrate' is not a parameter"),
        ("trialSpec.Name", "trialSpec.Uid", "${trialSpec.Uid} is unknown: use Name, Namespace"),
        ("Labels[team]", "Labels[owner]", "trialSpec.metadata.labels has no key 'owner'"),
        (
            "      - {name: rate,",
            "      - {name: rate, reference: lr}\n      - {name: rate,",
            "'rate' is used twice",
        ),
        ("value: max}", "value: max}, {name: top-1, value: min}", "'top-1' has two strategies"),
        ("/out/metrics.log", "~/metrics.log", "fileSystemPath.path: must be absolute"),
        ("/out/metrics.log", "run*/metrics.log", "would match other trials' files too"),
        ("/out/metrics.log", "/*/metrics.log", "cannot be /"),
        ("/out/metrics.log", "logs/**.log", "put it between slashes"),
        ("/out/metrics.log", "/out/a, format: csv", "source.filter: is for text"),
        ("/out/metrics.log", "/out/../../metrics.log", "without `..`"),
        ("/out/metrics.log", "/metrics.log", "cannot be /"),
        ("/out/metrics.log", "/out/a, kind: Directory", "the collector File reads a File, got Directory"),
        ("/out/metrics.log", "/out/a, format: json", "source.filter: is for text"),
        (r"(\S+) is (\S+)", r"loss=(\S+)", r"metricsFormat[0]: needs two groups"),
        (r"(\S+) is (\S+)", r"(?<=a)(b)(c)", "is not a regular expression in Go's syntax"),
        ("{kind: File}", "{kind: Custom}", "customCollector: is missing"),
        ("{kind: File}", "{kind: Custom, customCollector: {name: a}}", "customCollector.image: is missing"),
    ],
)
def test_references_and_collectors_are_checked(old, new, said):
    assert said in problem(edited(PYTORCH, old, new))


@pytest.mark.parametrize("kind", ["File", "TensorFlowEvent", "PrometheusMetric"])
def test_a_source_that_needs_a_sidecar_is_refused_where_no_pod_template_is_inline(kind):
    said = problem(edited(WORKFLOW, "StdOut", kind))
    assert "spec.metricsCollectorSpec.collector.kind" in said
    assert "a Workflow has none inline: use StdOut or Push" in said


def test_a_kind_without_defaults_needs_conditions_that_can_be_evaluated():
    failure = '    failureCondition: status.[@this].#(phase=="Failed")#\n'
    assert "failureCondition: is missing, and the kind Workflow" in problem(edited(WORKFLOW, failure, ""))
    assert ":11: spec.trialTemplate.successCondition: cannot read" in problem(
        edited(WORKFLOW, "@this", "@flatten")
    )


def test_a_discrete_value_with_a_decimal_comma_is_refused():
    assert "list[0]: '0,1' has a decimal comma" in problem(edited(CONFIG_MAP, "[0.1,", '["0,1",'))


def test_another_images_algorithm_is_left_to_it_but_the_space_is_still_checked():
    short = experiment(SHORT)
    spec = short.spec.model_copy(update={"algorithm": Algorithm(algorithm_name="annealing")})
    foreign = short.model_copy(update={"spec": spec})
    assert [fault.path for fault in check_experiment(foreign)] == ["spec.algorithm.algorithmName"]
    assert check_experiment(foreign, check_algorithm=False) == []
    twice = foreign.model_copy(update={"spec": spec.model_copy(update={"parameters": spec.parameters * 2})})
    assert check_experiment(twice, check_algorithm=False)[0].path == "spec.parameters[2].name"


@pytest.mark.parametrize(("amount", "is_refused"), [(0.25, True), ("500m", True), (2, False), ("1", False)])
def test_a_cluster_refuses_a_fraction_of_a_gpu(amount, is_refused):
    fields = {"image": "a", "command": ["a"], "resources": {"limits": {"nvidia.com/gpu": amount}}}
    forms = {"spec.trialTemplate": fields, CONTAINER: {"trialSpec": job({"name": "main", **fields})}}
    for path, template in forms.items():
        faults = check_for_cluster(experiment(with_template(template)))
        assert [fault.path for fault in faults] == [f"{path}.resources"] * is_refused


def test_only_a_cluster_needs_an_image():
    assert [fault.path for fault in check_for_cluster(experiment(SHORT))] == ["spec.trialTemplate.image"]
    imageless = experiment(with_template({"trialSpec": job({"name": "main", "command": ["a"]})}))
    assert [fault.path for fault in check_for_cluster(imageless)] == [f"{CONTAINER}.image"]
    assert check_for_cluster(experiment(PYTORCH)) == []


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        (PYTORCH, "{name: top-1, value", "{name: top1, value", "is not collected (did you mean top-1?)"),
        (PYTORCH, "      metadata: {", "      metadata: {name: a, ", "name: is replaced by the trial's name"),
        (PYTORCH, "{kind: File}", "{kind: Push}", "fileSystemPath: is not read by the collector Push"),
        (PYTORCH, "    additionalMetricNames: [top-1]\n", "", "top-1 is not collected"),
        (WORKFLOW, 'status.[@this].#(phase=="Failed")#', "status.failure", "never a number or text"),
    ],
    ids=["stray", "name", "source", "strategy", "condition"],
)
def test_what_is_valid_but_may_surprise_gets_a_warning(text, old, new, said):
    assert load(text).warnings == []
    [warning] = load(edited(text, old, new)).warnings
    assert said in warning
