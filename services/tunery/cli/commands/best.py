"""`tunery best`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    as_json: Annotated[bool, typer.Option("--json", help="Print its parameters as one JSON object.")] = False,
    as_args: Annotated[bool, typer.Option("--args", help="Print its command line, for a shell.")] = False,
) -> None:
    """Show an experiment's best trial: its result, step, files and parameters."""
    from tunery.backends.local.trials.command_line import command_line
    from tunery.display.baseline import gain_text
    from tunery.display.summary import best_trial, caveats
    from tunery.display.text import tell
    from tunery.results.winner import best_of, configuration
    from tunery.spec.model.literals import json_text

    if as_json and as_args:
        raise typer.BadParameter("give --json or --args, not both")
    experiment = await client.experiment(name)
    trial_name = best_of(experiment).best_trial_name
    if as_json:
        print(json_text(configuration(experiment)))
    elif as_args:
        print(command_line(experiment, await client.trial(trial_name)))
    else:
        print(best_trial(client, experiment))
        if gained := await gain_text(client, experiment):
            print(f"\n{gained}")
    for caveat in caveats(experiment):
        tell(f"note: {caveat}")
