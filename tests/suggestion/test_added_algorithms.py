"""Algorithms from other packages, found through a real entry point."""

import json
import os
import re
import subprocess
import sys
import tomllib

import grpc
import pytest

from tests.support.outside import ROOT
from tests.support.processes import tunery
from tests.support.suggestions import ask, double, experiment, play, suggestion_server

FAULTY = """
from tunery_algorithms.algorithm import Algorithm, Reply

class Silent(Algorithm):
    def suggest(self, batch):
        return Reply([])
"""
PARAMETERS = [double("x", 0, 1)]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Holds the manual's example as an installed package, beside some faulty entry points."""
    page = (ROOT / "docs" / "writing-an-algorithm.md").read_text()
    (toml,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    ((group, entries),) = tomllib.loads(toml)["project"]["entry-points"].items()
    entries |= {
        "silent": "faulty:Silent",
        "absent": "no_such_module:Absent",
        "stranger": "json:dumps",
        "random": "faulty:Silent",
    }
    site = tmp_path_factory.mktemp("site")
    (site / "hill_climbing.py").write_text("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    (site / "faulty.py").write_text(FAULTY)
    record = site / "hill_climbing-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: hill-climbing\nVersion: 1.0\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return os.environ | {"PYTHONPATH": str(site)}


@pytest.fixture(scope="module")
def stub(environment):
    with suggestion_server(env=environment) as stub:
        yield stub


def test_the_manuals_example_climbs_a_hill(stub):
    wanted = experiment("hill-climbing", PARAMETERS, {"reach": 0.05}, maximize=True)
    _, scores, _ = play(stub, wanted, lambda point: -abs(float(point["x"]) - 0.9), budget=80, batch=2)
    assert min(scores[-10:]) > -0.2
    assert max(scores) > -0.01


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("hill-climbing", {"reach": 2}, "reach must be less than or equal to 1, got '2'"),
        ("hillclimbing", {}, "did you mean hill-climbing?"),
        ("absent", {}, "No module named 'no_such_module'"),
        ("stranger", {}, "not a subclass of Algorithm"),
    ],
)
def test_what_cannot_be_served_is_refused_with_the_cause(stub, name, settings, words):
    with pytest.raises(grpc.RpcError) as refused:
        ask(stub, experiment(name, PARAMETERS, settings))
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert words in refused.value.details()


def test_a_short_reply_never_reaches_the_caller(stub):
    with pytest.raises(grpc.RpcError) as failed:
        ask(stub, experiment("silent", PARAMETERS))
    assert failed.value.code() == grpc.StatusCode.INTERNAL


def test_a_built_in_name_cannot_be_taken(stub):
    assert len(ask(stub, experiment("random", PARAMETERS))) == 1


def test_the_listing_shows_added_algorithms_and_survives_broken_ones(environment):
    listed = {
        each["name"]: each for each in json.loads(tunery("algorithms", "--json", env=environment).stdout)
    }
    assert listed["hill-climbing"]["summary"] == "Tries points near the best one so far."
    assert listed["hill-climbing"]["settings"][-1]["default"] == "0.1"
    assert "cannot be loaded" in listed["absent"]["summary"]
    assert (listed["behind-all"]["kind"], listed["absent"]["kind"]) == ("early-stopping", "search")


def test_the_manuals_stopper_stops_a_trial(environment):
    program = """
import tunery
optimizer = tunery.Optimizer({"x": [1, 2]}, minimize="loss", early_stopping="behind-all")
for loss in (1, 2):
    trial = optimizer.ask()
    print([optimizer.report(trial, loss) for _ in range(5)].count(True))
    optimizer.tell(trial, loss)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["0", "1"]
