"""Whether the training container's arguments reach its program as their author meant."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery.spec.template.command import Command, Joining, arrange, is_operator
from tunery.spec.template.containers import Container, containers, short_form_fields
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery.spec.template.render import joining
from tunery.spec.template.shell import bare_matches
from tunery.spec.template.shell_words import changed_words
from tunery_algorithms.faults import Fault

_IF_MEANT = f"If it is meant as it is, set {PATH}.verbatim to true"
_OPTION = re.compile(r"--?[A-Za-z]")
_OPTION_AND_MORE = re.compile(r"--?[A-Za-z]\S*\s+\S")
_NUMBERS = re.compile(r"[-+.\deE]+( +[-+.\deE]+)+")


def _training_commands(experiment: Experiment) -> Iterator[tuple[Container, Joining, Command]]:
    template = experiment.spec.trial_template
    found = containers(template.trial_spec or {}, template.primary_container_name, f"{PATH}.trialSpec")
    if template.command:
        found = [Container(PATH, short_form_fields(template), trains=True)]
    for container in found:
        if (joins := joining(experiment, container)) is not Joining.NEVER:
            yield container, joins, arrange(container.words("command"), container.words("args"), joins)


def _written(container: Container) -> list[tuple[str, str]]:
    """Each item's path and text."""
    return [
        (f"{container.path}.{field}[{index}]", word)
        for field in ("command", "args")
        for index, word in enumerate(container.words(field))
    ]


def command_faults(experiment: Experiment) -> Iterator[Fault]:
    for container, joins, arranged in _training_commands(experiment):
        for fault, is_evident in _value_faults(experiment.spec, container, arranged):
            if is_evident or joins is Joining.IF_CHANGED:
                yield fault
        if arranged.script is not None:
            continue
        written, words = _written(container), [*arranged.command, *arranged.args]
        for index, change in changed_words(words):
            path, word = written[index]
            # An item that has lost its quotes is what the shell would have made of it.
            if (
                word == words[index]
                and not is_operator(word)
                and (change.is_evident or joins is Joining.IF_CHANGED)
            ):
                yield Fault(
                    path,
                    f"{shown(word)} would reach the program as it is, where a shell would have "
                    f"{change.would_have}: {change.way_out}. {_IF_MEANT}",
                )
        for path, word in written:
            if is_operator(word):
                yield Fault(
                    path,
                    f"{shown(word)} would reach the program as it is: give the container a command, so that "
                    f"a shell can be put before it. {_IF_MEANT}",
                )


def command_warnings(experiment: Experiment) -> Iterator[Fault]:
    for container, joins, arranged in _training_commands(experiment):
        path = f"{container.path}.command"
        if arranged.script_was_extended:
            yield Fault(
                path,
                "the words after the shell's script are joined to it, as in Katib: write them into the "
                "script, or put `sh` before them to make them its $1, $2 and so on",
            )
        if joins is Joining.IF_NEEDED:
            found = _value_faults(experiment.spec, container, arranged)
            yield from (fault for fault, is_evident in found if not is_evident)
        elif arranged != arrange(container.words("command"), container.words("args"), Joining.IF_NEEDED):
            yield Fault(
                path,
                "is run by a shell, as in Katib, which splits or expands some of its items, unless release "
                "0.1.0 began the experiment. To have a new one pass each as it is, set "
                f"{PATH}.verbatim to true",
            )


def _no_single_argument(values: Sequence[str]) -> str | None:
    """A value that looks like several arguments, or like none."""
    empty = "" if "" in values and any(map(_OPTION.match, values)) else None
    return next(chain(filter(_OPTION_AND_MORE.match, values), filter(_NUMBERS.fullmatch, values)), empty)


def _value_faults(
    spec: ExperimentSpec, container: Container, arranged: Command
) -> Iterator[tuple[Fault, bool]]:
    """The flag says that there is no doubt about what is meant."""
    references = {each.name: each.reference for each in spec.trial_template.trial_parameters or ()}
    suspects = {each.name: _no_single_argument(each.feasible_space.values or ()) for each in spec.parameters}
    if arranged.script is None:
        alone = [(path, PLACEHOLDER.fullmatch(word)) for path, word in _written(container)]
    else:
        # What becomes of a script's own arguments is the script's decision.
        script = [*arranged.command, *arranged.args][arranged.script]
        alone = [(f"{container.path}.command", found) for found in bare_matches(script, PLACEHOLDER)]
    for path, found in alone:
        if found and (value := suspects.get(references.get(found[1], found[1]))) is not None:
            message = (
                f"the value {shown(value)} of {found[1]} stays one argument, where Katib's shell would have "
                f"{'split' if value else 'dropped'} it: pass it to a script, as in "
                f"[sh, -c, 'train $1', sh, '{found[0]}']. If it is meant as one, write '\"{found[0]}\"'"
            )
            yield Fault(path, message), bool(_OPTION_AND_MORE.match(value))
