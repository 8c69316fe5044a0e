"""Programs and files from outside the project. A test that lacks one skips, but fails in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("TUNERY_TEST_TOOLS", Path.home() / ".cache" / "tunery" / "tools"))


def missing(reason):
    if os.environ.get("TUNERY_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, package="*"):
    """The path of a program that `scripts/install-test-programs` installed, or that is on PATH."""
    found = next(iter(sorted(TOOLS.glob(f"{package}/bin/{name}"))), None) or shutil.which(name)
    return str(found or missing(f"{name} is not installed: run scripts/install-test-programs"))


def katib_python():
    """The interpreter of the environment that holds Katib's published client."""
    python = ROOT / ".cache" / "katib" / "bin" / "python"
    return str(python if python.exists() else missing("Katib's client is not installed: run make test"))


def katib_examples():
    """The folder of Katib's example manifests, which are not ours to ship."""
    folder = Path(os.environ.get("KATIB_EXAMPLES", ROOT.parent / "shared" / "katib-examples"))
    if not folder.is_dir():
        pytest.skip("Katib's example manifests are absent: set KATIB_EXAMPLES to their folder")
    return folder
