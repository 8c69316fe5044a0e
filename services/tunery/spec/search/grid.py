"""How many trials a grid has."""

from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_space


def grid_size(experiment: Experiment) -> int | None:
    """None for another algorithm."""
    is_grid = experiment.spec.algorithm.algorithm_name == "grid" and experiment.spec.parameters
    return search_space(experiment).size if is_grid else None


def planned_trials(experiment: Experiment) -> int | None:
    """Its budget, or its grid's points if those are fewer."""
    budget, size = experiment.trial_budget, grid_size(experiment)
    if size is None or (budget is not None and budget <= size):
        return budget
    # A point may have been run again.
    return max(size + (experiment.status.budget_refunded or 0), experiment.status.trials)
