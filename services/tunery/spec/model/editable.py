"""The mark on a field of `spec` that may be edited once there are trials. Every other field is frozen.

The check of an edit, the CRD's rules, the controller's budget and the fields' descriptions read the marks.
"""

from enum import Enum
from typing import Any

from pydantic.fields import FieldInfo

from tunery.spec.model.document import Document, field_names


class Editable(Enum):
    """Each value is added to the field's description."""

    SETTING = "It may be edited later."
    LIMIT = "It may be edited later. Raising it continues an experiment that it has ended."


def editable_fields(model: type[Document]) -> dict[str, Editable]:
    """By their names in a manifest."""
    return {
        name: mark
        for name, attribute in field_names(model).items()
        for mark in model.model_fields[attribute].metadata
        if isinstance(mark, Editable)
    }


def limit_fields(model: type[Document]) -> dict[str, FieldInfo]:
    """Those that make up the budget, by their names in a manifest."""
    return {
        name: model.model_fields[field_names(model)[name]]
        for name, mark in editable_fields(model).items()
        if mark is Editable.LIMIT
    }


def describe_edits(schema: dict[str, Any], model: type[Any]) -> None:
    for name, mark in editable_fields(model).items():
        schema["properties"][name]["description"] += f" {mark.value}"
