from tunery.controller.rules import conditions, trial_rules
from tunery.spec.model.document import Metadata
from tunery.spec.model.experiment import Experiment, ExperimentSpec, TrialTemplate
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import Observation, ObservedMetric
from tunery.spec.model.trial import INDEX_LABEL, Trial, TrialSpec

NOW = "2030-01-01T00:00:00Z"


def objective(type="minimize", goal=None):
    return Objective(type=type, objective_metric_name="loss", goal=goal)


def experiment(type="minimize", goal=None, **budgets):
    template = TrialTemplate(command=["true"])
    spec = ExperimentSpec(objective=objective(type, goal), trial_template=template, **budgets)
    return Experiment(metadata=Metadata(name="demo", uid="uid"), spec=spec)


def trial(index, state="Created", value=None, type="minimize"):
    status = trial_rules.created(NOW)
    if state != "Created":
        status = conditions.enter(status, state, "", "", NOW)
    if value is not None:
        metric = ObservedMetric(name="loss", min=value, max=value, latest=value)
        status = status.model_copy(update={"observation": Observation(metrics=[metric])})
    metadata = Metadata(name=f"t{index}", labels={INDEX_LABEL: str(index)})
    return Trial(metadata=metadata, spec=TrialSpec(objective=objective(type), run_spec={}), status=status)
