"""Settings that an experiment has if it began on one of Katib's own images, and that must not stop it."""

import dataclasses

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.registry import load_algorithm
from tunery_algorithms.text import did_you_mean

_HYPERBAND_STATE = frozenset(("s_max", "b_l", "r", "n", "current_s", "current_i", "evaluating_trials"))


def without_katibs_leftovers(algorithm: AlgorithmDefinition) -> AlgorithmDefinition:
    """Katib's hyperband keeps its state among the settings, and its cmaes ignores unknown ones."""
    if algorithm.name == "hyperband":
        kept = (each for each in algorithm.settings if each[0] not in _HYPERBAND_STATE)
    elif algorithm.name == "cmaes":
        known = load_algorithm(algorithm.name).settings_model.model_fields
        # A misspelling of a real setting is still refused.
        kept = (each for each in algorithm.settings if did_you_mean(each[0], known))
    else:
        return algorithm
    return dataclasses.replace(algorithm, settings=tuple(kept))
