"""`tunery trials`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, Json, client_command

if TYPE_CHECKING:
    from collections.abc import Iterable

    from tunery.backends.client import ExperimentClient
    from tunery.spec.model.trial import Trial


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with every digit.")] = False,
    front: Annotated[bool, typer.Option("--front", help="Only those on the Pareto front.")] = False,
    states: Annotated[
        list[str] | None,
        typer.Option(
            "--state", metavar="STATE", help="Only those in this state, such as failed. Repeatable."
        ),
    ] = None,
    filters: Annotated[
        list[str] | None,
        typer.Option("--filter", metavar="TEST", help="Such as 'lr<0.001' or opt=adam. All must hold."),
    ] = None,
    sort: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="By an objective, best first; by anything else, lowest first."),
    ] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="In the opposite order.")] = False,
    top: Annotated[
        int | None, typer.Option(metavar="N", help="Only the best N; with --sort, the first N.")
    ] = None,
) -> None:
    """List an experiment's trials, with their parameters and results."""
    from tunery.display.text import print_json_list
    from tunery.display.trials import trial_table, write_csv
    from tunery.results.query import Query
    from tunery.results.status import whole_front

    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both")
    experiment = await client.experiment(name)
    trials: Iterable[Trial] = await client.each_trial(name)
    members = []
    if front or (experiment.spec.objective.additional_objectives and not (as_json or as_csv)):
        members = whole_front(experiment, trials := list(trials))
    query = Query(tuple(filters or ()), tuple(states or ()), sort, reverse, top)
    trials = query.apply(experiment, trials, members if front else None)
    if as_json:
        print_json_list(trial.to_dict() for trial in trials)
    elif as_csv:
        write_csv(sys.stdout, experiment, trials)
    else:
        print(trial_table(experiment, trials, members))
