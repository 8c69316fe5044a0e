"""`tunery importance`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import ExperimentName, Json, client_command

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    name: ExperimentName,
    metric: Annotated[str | None, typer.Option(help="Another metric than the objective.")] = None,
    as_json: Json = False,
) -> None:
    """Show how much each parameter matters."""
    from dataclasses import asdict

    from tunery.display.analysis import importance_table
    from tunery.display.text import print_json, printable
    from tunery.results.importance import parameter_importance
    from tunery.results.status import summary_in

    experiment = await client.experiment(name)
    metric = metric or experiment.spec.objective.objective_metric_name
    found = parameter_importance(
        experiment, (summary_in(experiment, each) for each in await client.each_trial(name)), metric
    )
    if as_json:
        print_json({"metric": metric, **asdict(found)})
    else:
        print(printable(importance_table(found, metric)))
