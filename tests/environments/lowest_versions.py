"""`make test-lowest` runs this in its own environment, to show that the bounds are what it tests."""

import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support.outside import ROOT

DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize("requirement", list(map(Requirement, DEPENDENCIES)), ids=lambda each: each.name)
def test_a_dependency_is_installed_at_its_lower_bound(requirement):
    (bound,) = (Version(each.version) for each in requirement.specifier if each.operator == ">=")
    assert Version(version(requirement.name)).release[: len(bound.release)] == bound.release
