from typing import Annotated

import typer

from tunery.cli.database_option import refuse_password


def command(
    workloads: Annotated[
        list[str],
        typer.Argument(metavar="WORKLOAD...", help="empty, report, read or suggest; several run in turn."),
    ],
    address: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="A running service. By default, private ones are started."),
    ] = None,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            callback=refuse_password,
            help="An empty database to use. By default, a temporary one.",
        ),
    ] = None,
    duration: Annotated[float, typer.Option(metavar="SECONDS", help="For each workload.")] = 10,
    concurrency: Annotated[
        int | None, typer.Option(help="Calls in flight: 32 by default, or at most 1000 with --rate.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="Calls to start a second. Latency counts from the scheduled start.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each measured call.")] = 60,
    points: Annotated[
        int | None, typer.Option(help="Points in a call: by default 1 for report, and 100 for read.")
    ] = None,
    rows: Annotated[int, typer.Option(help="For read: rows to store first, other trials' included.")] = 0,
    trials: Annotated[int, typer.Option(help="For suggest: trials in the history.")] = 100,
    algorithm: Annotated[str, typer.Option(metavar="NAME", help="For suggest.")] = "random",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list.")] = False,
) -> None:
    """Load-test a Suggestion or DBManager service: ours, Katib's or any other."""
    import dataclasses
    import json

    from tunery.bench import runner
    from tunery.bench.load import Load
    from tunery.bench.result import as_table
    from tunery.logs import configure_logging

    configure_logging(log_format="text")
    load = Load(seconds=duration, concurrency=concurrency, rate=rate, timeout=timeout)
    chosen = [
        runner.named(name, points=points, rows=rows, trials=trials, algorithm=algorithm) for name in workloads
    ]
    results = runner.run(chosen, load, address=address, db=db)
    print(
        json.dumps([dataclasses.asdict(each) for each in results], indent=2) if as_json else as_table(results)
    )
    if any(each.errors for each in results):
        raise typer.Exit(1)
