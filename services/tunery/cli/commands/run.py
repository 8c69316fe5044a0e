"""`tunery run`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.cli.client_options import Json, client_command
from tunery.cli.revision_options import EarlierResults, RanWith, stated_values

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient


@client_command
async def command(
    client: "ExperimentClient",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The manifest, in YAML or JSON.")],
    name: Annotated[str | None, typer.Option(help="Which experiment, if the file holds several.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once, and let it run on.")] = False,
    revise: Annotated[
        bool, typer.Option("--revise", help="Go on with a changed manifest or program, in one history.")
    ] = False,
    earlier_results: EarlierResults = None,
    ran_with: RanWith = None,
    as_json: Json = False,
) -> None:
    """Run an experiment to its end. The same command resumes it."""
    from tunery.display.experiments import failure_hint
    from tunery.display.progress import Progress
    from tunery.display.summary import summary
    from tunery.display.text import print_json, tell
    from tunery.logs import configure_logging
    from tunery.pipes import reader_may_leave
    from tunery.spec.manifest import load_manifest
    from tunery.spec.submission import wish_to_revise

    configure_logging("warning", "text")
    manifest = load_manifest(file, may_resume=True)
    for warning in manifest.warnings:
        tell(f"warning: {warning}")
    wish = wish_to_revise(revise, earlier_results, stated_values(ran_with))
    submission = replace(manifest.choose(name), revise=wish)
    progress = Progress(submission.experiment)
    if detach:
        experiment = await client.start(submission, progress)
    else:
        with progress.shown():
            experiment = await client.run(submission, progress)

    name = experiment.metadata.name
    with reader_may_leave(sys.stdout):
        if as_json:
            print_json(experiment.to_dict())
        elif detach:
            print(f"{name} runs on by itself; `tunery show {name}` says how")
        else:
            print(f"\n{await summary(client, experiment)}")
    if not detach and experiment.status.outcome == "Failed":
        tell(failure_hint(experiment))
        raise typer.Exit(1)
