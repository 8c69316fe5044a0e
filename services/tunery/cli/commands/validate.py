import gc
import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    files: Annotated[list[Path], typer.Argument(help="Manifests, as YAML or JSON.", readable=False)],
) -> None:
    """Check manifests and list every problem, with no service or cluster."""
    from tunery.spec.manifest import load_manifest
    from tunery.spec.model.problems import InvalidManifest

    # Searching what was imported for garbage, above all at exit, takes longer than checking a manifest.
    gc.freeze()
    valid = True
    for file in files:
        try:
            manifest = load_manifest(file)
        except InvalidManifest as invalid:
            valid = False
            for line in invalid.lines:
                print(f"error: {line}", file=sys.stderr)
            continue
        for warning in manifest.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        for submission in manifest.submissions:
            print(
                f"{typer.format_filename(file)}: {submission.experiment.metadata.name} is valid", flush=True
            )
    if not valid:
        raise typer.Exit(2)
