import pytest

from tests.support.manifests import (
    CONFIG_MAP,
    PYTORCH,
    WORKFLOW,
    edited,
    experiment,
    job,
    load,
    problem,
    with_template,
)
from tunery.backends.local.store.home import Home
from tunery.backends.local.trials.admission import admit
from tunery.errors import InvalidInput
from tunery.spec.files.config_map import with_template_text
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import pod_templates, primary_container

X = "${trialParameters.x}"


@pytest.mark.parametrize("env", [{"A": X, "B": 1}, [{"name": "A", "value": X}, {"name": "B", "value": 1}]])
def test_the_short_form_becomes_a_job_that_is_not_retried(env):
    template = {"command": ["train", X], "image": "a:1", "env": env, "resources": {"limits": {"cpu": 2}}}
    trial = render_trial_spec(experiment(with_template(template)), "demo-1", {"x": "$5"})
    container = {
        "name": "training-container",
        "image": "a:1",
        "command": ["train", "$$5"],
        "env": [{"name": "A", "value": "$$5"}, {"name": "B", "value": "1"}],
        "resources": {"limits": {"cpu": "2"}},
    }
    assert trial.run_spec == {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "demo-1", "namespace": "default"},
        "spec": {
            "backoffLimit": 0,
            "template": {"spec": {"containers": [container], "restartPolicy": "Never"}},
        },
    }
    assert primary_container(trial) == container
    assert trial.success_condition == 'status.conditions.#(type=="Complete")#|#(status=="True")#'
    assert trial.failure_condition == 'status.conditions.#(type=="Failed")#|#(status=="True")#'
    assert [(each.name, each.value) for each in trial.parameter_assignments] == [("x", "$5")]


def test_a_kubeflow_job_gets_its_defaults_and_every_replica_its_values():
    trial = render_trial_spec(experiment(PYTORCH), "resnet-1", {"lr": "0.02", "workers": "3"})
    master, worker = pod_templates(trial.run_spec)
    assert master.path == "spec.pytorchReplicaSpecs.Master.template"
    assert trial.run_spec["metadata"] == {
        "name": "resnet-1",
        "namespace": "vision",
        "labels": {"team": "vision"},
    }
    assert trial.run_spec["spec"]["pytorchReplicaSpecs"]["Worker"]["replicas"] == 3
    assert master.containers == worker.containers
    assert primary_container(trial) is master.containers[0]
    assert worker.containers[0]["args"][0] == "--lr=0.02"
    assert worker.containers[0]["env"] == [{"name": "RUN", "value": "vision/resnet-1"}]
    assert trial.primary_container_name == "pytorch"
    assert trial.primary_pod_labels == {"training.kubeflow.org/job-role": "master"}
    assert 'type=="Succeeded"' in trial.success_condition


def test_a_trial_shares_nothing_with_its_experiment():
    source = experiment(PYTORCH)
    primary_container(render_trial_spec(source, "a", {"lr": "1", "workers": "1"}))["env"].clear()
    assert source == experiment(PYTORCH)


def test_a_value_cannot_change_the_structure_or_be_replaced_again():
    value = f'"}}], "privileged": true\n- {X} $1'
    workload = job({"name": "main", "command": ["a"]}) | {"metadata": {"annotations": {f"k-{X}": X}}}
    trial = render_trial_spec(experiment(with_template({"trialSpec": workload})), "a", {"x": value})
    assert trial.run_spec["metadata"]["annotations"] == {f"k-{value}": value}


def test_a_kind_with_no_inline_pod_template_is_rendered_by_shape():
    trial = render_trial_spec(experiment(WORKFLOW), "flow-1", {"lr": '"$'})
    [step] = trial.run_spec["spec"]["templates"]
    assert step["container"]["command"][2] == 'train --lr="\\"\\$$" --run={{workflow.name}}'
    assert pod_templates(trial.run_spec) == []
    with pytest.raises(InvalidInput, match="this Workflow has no pod template"):
        primary_container(trial)


def test_a_suggestion_that_lacks_a_parameter_is_refused():
    with pytest.raises(InvalidInput, match="needs a value for lr, but the suggestion gives only: workers"):
        render_trial_spec(experiment(PYTORCH), "a", {"workers": "1"})


def test_a_config_map_in_the_same_file_supplies_the_template():
    manifest = load(CONFIG_MAP)
    inlined = manifest.choose().experiment
    assert manifest.warnings == []
    assert inlined.spec.trial_template.config_map is None
    trial = render_trial_spec(inlined, "a", {"lr": "0.1"})
    assert primary_container(trial)["command"] == ["python", "train.py", "--lr=0.1"]


def test_a_config_map_elsewhere_is_noted_as_unchecked_and_cannot_run_locally(tmp_path):
    manifest = load(CONFIG_MAP.split("---")[0])
    [warning] = manifest.warnings
    assert warning.startswith("m.yaml:9: spec.trialTemplate.configMap: the template is unchecked")
    with pytest.raises(InvalidInput, match="Add it as another document"):
        admit(manifest.choose().experiment, Home(tmp_path).folder("shared"), tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  job.yaml: |", "  other.yaml: |", "templates has no key 'job.yaml'; its keys are: other.yaml"),
        (
            "Parameters.lr",
            "Parameters.lrr",
            "templates/job.yaml: spec.template.spec.containers[0].command[2]: $",
        ),
        ("kind: Job", "kind: [Job", "configMap: templates/job.yaml:3: broken YAML"),
        ("kind: Job", "kind: Job\n    ---", "must hold exactly one workload"),
    ],
)
def test_a_config_maps_template_is_checked(old, new, said):
    assert said in problem(edited(CONFIG_MAP, old, new))


@pytest.mark.parametrize("text", ["", "- a", "a: 1\na: 2", "\0"])
def test_text_that_is_no_workload_is_refused(text):
    with pytest.raises(InvalidInput, match=r"spec\.trialTemplate\.configMap: templates/job\.yaml"):
        with_template_text(experiment(CONFIG_MAP.split("---")[0]), text)
