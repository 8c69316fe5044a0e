"""These tests need the environment of `make test-frameworks`."""

import os
from importlib.util import find_spec

from tests.support.in_trial import trial
from tests.support.projects import project

__all__ = ["project", "trial"]

collect_ignore_glob = [] if find_spec("torch") else ["*"]

os.environ |= {"KERAS_BACKEND": "torch", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
