"""A PBT trial's init container: `python -m` this module, with the experiment's folder, trial and parent."""

import sys
from pathlib import Path

from tunery.errors import TuneryError
from tunery.suggestion.checkpoints import copy_checkpoint, make_checkpoint_folder


def main(folder: str, trial: str, parent: str) -> None:
    try:
        make_checkpoint_folder(Path(folder), for_any_user=True)
        if parent:
            copy_checkpoint(Path(folder, Path(parent).name), Path(folder, trial), for_any_user=True)
        else:
            make_checkpoint_folder(Path(folder, trial), for_any_user=True)
    except TuneryError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
