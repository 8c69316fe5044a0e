"""A trial of `tune` in a fresh process. With `--check` after the file, it only loads the function."""

import sys

from tunery.trial.function_file import load

call = load(sys.argv[1])
if sys.argv[2:] != ["--check"]:
    call.run()
