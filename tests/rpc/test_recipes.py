"""docs/reference/grpcurl.md, run as it is written."""

import json
import os
import re
import subprocess
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.outside import ROOT, program
from tests.support.processes import serving
from tests.support.waiting import PATIENCE

PAGE = (ROOT / "docs" / "reference" / "grpcurl.md").read_text()
RECIPES = re.findall(r"^```sh\n([^`]*)```\n```(json|text)\n([^`]*)```$", PAGE, re.MULTILINE)

# Spoken only inside a trial's pod.
PRIVATE_SERVICES = {"tunery.v1.Sidecar"}


@pytest.fixture
def shell_environment(tmp_path):
    path = os.pathsep.join([str(Path(program("grpcurl")).parent), os.environ["PATH"]])
    # Nothing else is inherited: where the tests run in a pod, SetTrialStatus must not find its cluster.
    environment = {"PATH": path, "TUNERY_DB": f"sqlite://{tmp_path}/recipes.db"}
    with ExitStack() as stack:
        for service in ("db-manager", "suggestion", "early-stopping"):
            served = stack.enter_context(serving(service, env=environment))
            environment[service.upper().replace("-", "_")] = served.address
        yield environment


def test_every_rpc_of_the_public_services_has_a_recipe():
    sources = (ROOT / "proto" / "tunery_proto").glob("*.proto")
    files = [import_module(f"tunery_proto.{source.stem}_pb2").DESCRIPTOR for source in sources]
    methods = {
        f"{service.full_name}/{method.name}"
        for file in files
        for service in file.services_by_name.values()
        if service.full_name not in PRIVATE_SERVICES
        for method in service.methods
    }
    assert "tunery.v1.Observations/ReadPoints" in methods
    assert methods - {word for command, _, _ in RECIPES for word in command.split()} == set()


def test_every_recipe_gives_the_answer_that_is_shown(shell_environment):
    assert len(RECIPES) == PAGE.count("```sh"), "a recipe lacks its answer"
    for command, form, shown in RECIPES:
        done = subprocess.run(
            ["sh", "-c", command], env=shell_environment, capture_output=True, text=True, timeout=PATIENCE
        )
        output = done.stdout + done.stderr
        assert (done.returncode != 0) == shown.startswith("ERROR:"), command + output
        if form == "json":
            assert json.loads(output) == json.loads(shown), command
        elif shown.endswith(" ...\n"):
            assert output.startswith(shown.removesuffix(" ...\n")), command + output
        else:
            assert output == shown, command
