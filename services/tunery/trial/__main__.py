"""A trial of `tune` on this machine. With `--check` after the file, it only loads the function."""

import sys

from tunery.trial.function_file import load
from tunery.trial.worker import call

arguments = load(sys.argv[1])
if sys.argv[2:] != ["--check"]:
    call(*arguments)
