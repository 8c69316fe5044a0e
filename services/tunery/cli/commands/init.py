"""`tunery init`."""

from pathlib import Path
from typing import Annotated

import typer

from tunery.errors import InvalidInput


def command(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path(
        "experiment.yaml"
    ),
    sweep: Annotated[
        Path | None,
        typer.Option("--from", metavar="SWEEP", help="A sweep of Weights & Biases, to run the same search."),
    ] = None,
) -> None:
    """Write a commented manifest to start from."""
    from importlib.resources import files

    if sweep is None:
        _write(file, files("tunery.spec").joinpath("starter.yaml").read_bytes())
        print(f"Wrote {file}. Try it as it is with `tunery run {file}`, then put your own program in.")
        return

    from tunery.display.text import printable
    from tunery.spec.files.sweep.translation import translate_sweep
    from tunery.spec.manifest import load_manifest
    from tunery.spec.model.limits import MAX_BYTES

    try:
        with sweep.open("rb") as source:
            manifest, notes = translate_sweep(source.read(MAX_BYTES + 1), str(sweep))
    except OSError as error:
        raise InvalidInput(f"cannot read {sweep}: {error.strerror}") from None
    _write(file, manifest.encode())
    print(f"Wrote {file}, whose trials run in its folder. What differs from the sweep:")
    print(printable("\n".join(f"  - {note}" for note in notes)))
    try:
        load_manifest(file)
    except InvalidInput as error:
        raise InvalidInput(f"{file} needs a change before it can run:\n{error}") from None


def _write(file: Path, content: bytes) -> None:
    try:
        with file.open("xb") as target:
            target.write(content)
    except OSError as error:
        raise InvalidInput(f"cannot write {file}: {error.strerror}; name another file") from None
