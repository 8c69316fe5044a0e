from datetime import timedelta

from tests.controller import documents
from tunery.spec.model.experiment import Parameter
from tunery.spec.model.status import NamedValue, OptimalTrial
from tunery.timestamps import format_time, parse_time


def parameter(name, kind, **space):
    return Parameter.model_validate({"name": name, "parameterType": kind, "feasibleSpace": space})


def trial(index, loss, state="Succeeded", span=(0, 1), type="minimize", **parameters):
    made = documents.trial(index, state, loss if loss is None else str(loss), type)
    assignments = [NamedValue(name=name, value=str(value)) for name, value in parameters.items()]
    start, end = (format_time(parse_time(documents.NOW) + timedelta(seconds=each)) for each in span)
    times = {"start_time": start, "completion_time": end if made.status.outcome else None}
    spec = made.spec.model_copy(update={"parameter_assignments": assignments})
    return made.model_copy(update={"spec": spec, "status": made.status.model_copy(update=times)})


def with_best(experiment, best, count):
    optimal = OptimalTrial(best_trial_name=best.name, parameter_assignments=best.spec.parameter_assignments)
    status = experiment.status.model_copy(update={"current_optimal_trial": optimal, "trials": count})
    return experiment.model_copy(update={"status": status})
