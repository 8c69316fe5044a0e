"""`tunery trials`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with every digit.")] = False,
    front: Annotated[bool, typer.Option("--front", help="Only those on the Pareto front.")] = False,
) -> None:
    """List an experiment's trials, with their parameters and results."""
    from tunery.display.text import print_json_list
    from tunery.display.trials import trial_table, write_csv
    from tunery.results.status import whole_front

    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both")
    experiment, trials = await client.experiment(name), await client.each_trial(name)
    if front:
        trials = iter(whole_front(experiment, trials))
    if as_json:
        print_json_list(trial.to_dict() for trial in trials)
    elif as_csv:
        write_csv(sys.stdout, experiment, trials)
    else:
        print(trial_table(experiment, trials))
