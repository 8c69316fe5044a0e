from typing import Annotated

import typer

from tunery.cli.database_option import refuse_password


def command(
    workloads: Annotated[
        list[str],
        typer.Argument(
            metavar="WORKLOAD",
            help="curves or searches, which are like real use; or empty, report, read or suggest, "
            "which repeat one call. Several run in turn.",
        ),
    ],
    address: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST:PORT",
            help="A running service, or two to compare in turns. By default, private ones are started.",
        ),
    ] = None,
    replicas: Annotated[
        bool, typer.Option("--replicas", help="The addresses are one service: spread the calls over them.")
    ] = False,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            callback=refuse_password,
            help="An empty database to use. By default, a temporary one.",
        ),
    ] = None,
    duration: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="For each workload and address; with --p99, for each rate."),
    ] = 10,
    concurrency: Annotated[
        int | None, typer.Option(help="Calls in flight: 32 by default, or at most 1000 with --rate.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="Calls to start a second. Latency counts from the scheduled start.")
    ] = None,
    p99: Annotated[
        float | None,
        typer.Option(metavar="MS", help="Find the highest rate that holds this p99, starting at any --rate."),
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each measured call.")] = 60,
    points: Annotated[
        int | None,
        typer.Option(help="Points in a call: by default 1 for report, 100 for read and 3 for curves."),
    ] = None,
    rows: Annotated[
        int, typer.Option(help="For read and curves: rows to store first, other trials' included.")
    ] = 0,
    trials: Annotated[
        int, typer.Option(help="For suggest: trials in the history. For searches: at its end.")
    ] = 100,
    algorithm: Annotated[str, typer.Option(metavar="NAME", help="For suggest and searches.")] = "random",
    experiments: Annotated[int, typer.Option(help="For curves and searches: how many run at once.")] = 20,
    reads: Annotated[
        float, typer.Option(metavar="SHARE", help="For curves: the share of calls that read.")
    ] = 0.2,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list.")] = False,
) -> None:
    """Load-test a Suggestion or DBManager service: ours, Katib's or any other."""
    import dataclasses
    import json

    from tunery.bench import runner
    from tunery.bench.load import Load
    from tunery.bench.table import as_table
    from tunery.logs import configure_logging

    configure_logging(log_format="text")
    load = Load(seconds=duration, concurrency=concurrency, rate=rate, timeout=timeout, p99_ms=p99)
    chosen = [
        runner.named(
            name,
            points=points,
            rows=rows,
            trials=trials,
            algorithm=algorithm,
            experiments=experiments,
            reads=reads,
        )
        for name in workloads
    ]
    results = runner.run(runner.measure_each(chosen, load, addresses=address or (), db=db, replicas=replicas))
    print(
        json.dumps([dataclasses.asdict(each) for each in results], indent=2) if as_json else as_table(results)
    )
    if any(each.failed for each in results):
        raise typer.Exit(1)
