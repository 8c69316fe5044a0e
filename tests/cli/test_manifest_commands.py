import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.support.manifests import FOLDER, SHORT, edited
from tests.support.outside import ROOT, katib_examples
from tests.support.processes import TUNERY, tunery

OURS = sorted(
    [*FOLDER.glob("*.yaml"), *{*ROOT.glob("examples/*/*.yaml")} - {*ROOT.glob("examples/*/config.yaml")}]
)


def experiments_in(files):
    documents = (document for file in files for document in yaml.safe_load_all(file.read_bytes()))
    return [document for document in documents if document["kind"] == "Experiment"]


def test_every_example_of_katibs_is_valid_unchanged(validator):
    files = sorted(katib_examples().glob("*.yaml"))
    done = tunery("validate", *files)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(" is valid\n") == len(files) > 0
    assert all("the template is unchecked" in line for line in done.stderr.splitlines())
    for document in experiments_in(files):
        validator.validate(document)


def test_validate_goes_through_every_file_and_exits_2_on_a_problem(tmp_path):
    (tmp_path / "bad.yaml").write_text(edited(SHORT, "30", "many"), encoding="utf-8")
    (tmp_path / "good.yaml").write_text(edited(SHORT, "python", "sh, -c"), encoding="utf-8")
    done = tunery("validate", "bad.yaml", "absent.yaml", ".", "good.yaml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "good.yaml: digits is valid\n")
    *errors, warning = done.stderr.splitlines()
    assert errors == [
        "error: bad.yaml:10: spec.maxTrialCount: expected a whole number, got 'many'",
        "error: absent.yaml: cannot be read: No such file or directory",
        "error: .: is a folder: name a manifest in it",
    ]
    assert warning.startswith("warning: good.yaml:23: spec.trialTemplate.command: ")


@pytest.mark.parametrize("arguments", [["validate", *OURS], ["list"]], ids=lambda each: each[0])
def test_a_quick_command_loads_no_heavy_library(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", *TUNERY[1:], *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"grpc", "numpy", "scipy", "optuna", "tunery_proto", "kubernetes"}


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(tunery("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_schema_accepts_our_manifests(validator):
    for document in experiments_in(OURS):
        validator.validate(document)


@pytest.mark.parametrize(("old", "new"), [("maxTrialCount", "maxTrials"), ("30", "0"), ("maximize", "most")])
def test_the_schema_shows_an_editor_a_mistake(validator, old, new):
    assert not validator.is_valid(yaml.safe_load(edited(SHORT, old, new)))
