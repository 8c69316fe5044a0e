"""`tunery init`."""

from pathlib import Path
from typing import Annotated

import typer

from tunery.errors import InvalidInput


def command(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path(
        "experiment.yaml"
    ),
) -> None:
    """Write a commented manifest to start from."""
    from importlib.resources import files

    try:
        with file.open("xb") as target:
            target.write(files("tunery.spec").joinpath("starter.yaml").read_bytes())
    except OSError as error:
        raise InvalidInput(f"cannot write {file}: {error.strerror}; name another file") from None
    print(f"Wrote {file}. Try it as it is with `tunery run {file}`, then put your own program in.")
