from tunery.spec.checks.edits import EDITABLE_FIELDS
from tunery.spec.model.document import field_names
from tunery.spec.model.editable import Editable, editable_fields
from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.model.schema import json_schema
from tunery.spec.model.status import Budget


def test_the_schema_says_of_just_the_editable_fields_that_they_are():
    fields = json_schema()["properties"]["spec"]["properties"]
    said = [name for name, field in fields.items() if "may be edited" in field["description"]]
    assert said == list(EDITABLE_FIELDS)
    assert {"maxTrialCount", "desiredState", "suggestion"} < set(said)


def test_the_budget_that_an_experiment_ended_under_records_every_limit():
    limits = {name for name, mark in editable_fields(ExperimentSpec).items() if mark is Editable.LIMIT}
    assert set(field_names(Budget)) == limits | {"stopped", "wishesOnly", "revision"}
