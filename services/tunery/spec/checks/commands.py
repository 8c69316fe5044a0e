"""Whether the training container's arguments reach its program as their author meant."""

from collections.abc import Iterator

from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.scalars import shown
from tunery.spec.template.command import Command, Joining, arrange, is_operator
from tunery.spec.template.containers import Container, containers, short_form_fields
from tunery.spec.template.render import joining
from tunery.spec.template.shell_words import changed_words
from tunery_algorithms.faults import Fault

_IF_MEANT = f"If it is meant as it is, set {PATH}.verbatim to true"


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
    for container, _, arranged in _training_commands(experiment):
        path = f"{container.path}.command"
        if arranged.script_was_extended:
            yield Fault(
                path,
                "the words after the shell's script are joined to it, as in Katib: write them into the "
                "script, or put `sh` before them to make them its $1, $2 and so on",
            )
        if arranged != arrange(container.words("command"), container.words("args"), Joining.IF_NEEDED):
            yield Fault(
                path,
                "is run by a shell, as in Katib, which splits or expands some of its items, unless release "
                "0.1.0 began the experiment. To have a new one pass each as it is, set "
                f"{PATH}.verbatim to true",
            )
