"""`tunery preflight`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import Json

if TYPE_CHECKING:
    from tunery.backends.kubernetes.client.preflight import Report


def command(
    context: Annotated[str | None, typer.Option(help="The kubeconfig context.", show_default=False)] = None,
    as_json: Json = False,
) -> None:
    """Check whether Tunery can take Katib's place on a cluster. Changes nothing."""
    from dataclasses import asdict

    from tunery.backends.kubernetes.api.http import connect
    from tunery.backends.kubernetes.client.preflight import preflight
    from tunery.display.text import print_json, printable
    from tunery.interrupts import run_interruptibly

    async def check() -> "Report":
        async with connect(context) as api:
            return await preflight(api)

    report = run_interruptibly(check())
    if as_json:
        print_json(asdict(report))
    else:
        for level, findings in (("warning", report.warnings), ("blocker", report.blockers)):
            for finding in findings:
                print(printable(f"{level}: {finding.subject}: {finding.message}"))
        verdict = "Not ready: deal with the blockers first" if report.blockers else "Ready for Tunery's chart"
        print(f"{verdict}. Experiments checked: {report.experiments}; trials: {report.trials}.")
    if report.blockers:
        raise typer.Exit(1)
