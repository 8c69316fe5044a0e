import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.server_options import server_command

if TYPE_CHECKING:
    from tunery.rpc.server import ServerOptions


# The Jobs that 0.1.0 created set POD_UID but lack --insecure, and a Job's command cannot be changed.
@server_command(port=6787, insecure="POD_UID" in os.environ)
def command(
    options: "ServerOptions",
    db_manager: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to store points.")],
    trial: Annotated[str, typer.Option(metavar="NAME", help="The trial that they belong to.")],
    pod: Annotated[str, typer.Option(metavar="UID", help="Each pod is an attempt of its own.")],
    collector: Annotated[str, typer.Option(metavar="JSON", help="The trial's metricsCollectorSpec.")],
    metric: Annotated[list[str], typer.Option(metavar="NAME", help="Repeat it, with the objective first.")],
    step_metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The objective's stepMetricName.")
    ] = None,
    attempt: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The lowest attempt to claim.")] = 0,
    only_if: Annotated[
        list[str] | None, typer.Option(metavar="ACTUAL=EXPECTED", help="Collect nothing if the two differ.")
    ] = None,
    receipt: Annotated[Path, typer.Option(help="Where to say how the last drain went.")] = Path(
        "/dev/termination-log"
    ),
) -> None:
    """Collect metrics inside a trial's pod. The operator starts this."""
    import asyncio

    from tunery.metrics.sidecar.server import SidecarOptions, run_sidecar

    sidecar = SidecarOptions(
        db_manager, trial, pod, attempt, collector, metric, only_if or [], receipt, step_metric
    )
    asyncio.run(run_sidecar(sidecar, options))
