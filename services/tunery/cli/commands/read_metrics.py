"""`tunery read-metrics`."""

from pathlib import Path
from typing import Annotated

import typer

from tunery.cli.client_options import Json


def command(
    manifest: Annotated[Path, typer.Argument(help="The manifest, as YAML or JSON.", readable=False)],
    log: Annotated[
        Path,
        typer.Argument(help="Saved output, a metric file, a folder of event files, or -.", readable=False),
    ],
    as_json: Json = False,
) -> None:
    """Show what would be read from saved output, line by line, and the result."""
    import asyncio

    from tunery.backends.saved_output import read_saved_output
    from tunery.display.reading import findings_text, reading_document, result_text
    from tunery.display.text import print_json
    from tunery.errors import InvalidInput
    from tunery.spec.manifest import load_manifest

    submissions = load_manifest(manifest).submissions
    if len(submissions) != 1:
        raise InvalidInput(f"{manifest} holds {len(submissions)} experiments; give a manifest with one")
    findings, result, refusal = asyncio.run(read_saved_output(submissions[0].experiment, log))
    if as_json:
        print_json(reading_document(findings, result, refusal))
    else:
        print(f"{findings_text(findings)}\n\n{result_text(result, refusal)}")
    if refusal:
        raise typer.Exit(1)
