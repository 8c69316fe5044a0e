"""What a submission would change in a stored experiment: fields of its spec, code, data and files."""

from collections.abc import Collection
from typing import NamedTuple

from tunery.inputs import digests
from tunery.spec.checks import revisions as rules
from tunery.spec.checks.differences import described
from tunery.spec.checks.edits import Difference, frozen_differences
from tunery.spec.model.experiment import Experiment
from tunery.trial import function_file

_MOST_LINES = 20


class Changes(NamedTuple):
    differences: list[Difference]
    inputs: list[str]
    """The code, data and files that have changed, by name."""
    lines: list[str]
    """Both, in the user's terms."""

    @property
    def of_program(self) -> bool:
        return bool(self.inputs) or any(map(rules.changes_program, self.differences))


def changes_between(stored: Experiment, new: Experiment, unsettled: Collection[str] = ()) -> Changes:
    """`unsettled` names the files that trials may be writing themselves."""
    was, now = digests.recorded(stored) or {}, digests.recorded(new) or {}
    inputs = [name for name in digests.changed(was, now) if name not in unsettled]
    differences = frozen_differences(stored, new)
    if calls_function(stored) and calls_function(new):
        places = ("spec.trialTemplate.command", "spec.trialTemplate.env[0]")
        others = [each for each in differences if not each.is_in(*places)]
        # Release 0.1.0 recorded no digests.
        if others != differences and not was:
            inputs.append(digests.FUNCTION)
        differences = others
    lines = [*described(stored, new, differences), *(f"{name} has changed" for name in inputs)]
    more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return Changes(differences, inputs, lines[:_MOST_LINES] + more)


def calls_function(experiment: Experiment) -> bool:
    template = experiment.spec.trial_template
    first_variable = template.env[0].get("name") if template.env else None
    return (template.command or [""])[0] == function_file.COMMAND or first_variable == function_file.VARIABLE
