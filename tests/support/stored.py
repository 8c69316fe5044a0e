"""What earlier releases wrote. Never change those files: for a new format, add others."""

import json
from pathlib import Path

FIRST_RELEASE = Path(__file__).parents[1] / "stored" / "0.1.0"
CLUSTER_SCRIPT = FIRST_RELEASE / "cluster" / "search.py"
CLUSTER_EXPERIMENTS = ("function", "ordinary", "templated")
"""Each is a grid of four, with two trials that have succeeded and a third that runs."""


def cluster_objects(kind=None, experiment=""):
    """Owners come before what they own."""
    found = json.loads((FIRST_RELEASE / "cluster" / "objects.json").read_text())
    named = [each for each in found if each["metadata"]["name"].startswith(experiment)]
    return [each for each in named if kind in (None, each["kind"])]
