"""Experiments and Trials from objects as the API server, Katib or its client left them."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from tunery.spec.model.document import Document, Metadata, field_names
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.field_errors import explain
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.trial import Trial

_Model = TypeVar("_Model", bound=Document)


def parse_experiment(data: Mapping[str, Any]) -> Experiment:
    """Checks the shape only; `validation.check_experiment` does the rest. Raises InvalidDocument."""
    return _parse(Experiment, data)


def parse_trial(data: Mapping[str, Any]) -> Trial:
    """Raises InvalidDocument."""
    return _parse(Trial, data)


def _parse(model: type[_Model], data: Mapping[str, Any]) -> _Model:
    fields = {key: _without_nulls(value) if key == "status" else value for key, value in data.items()}
    fields = {key: value for key, value in fields.items() if value is not None}
    if isinstance(metadata := fields.get("metadata"), Mapping):
        fields["metadata"] = {key: metadata[key] for key in field_names(Metadata) if key in metadata}
    try:
        return model.model_validate(fields, by_name=False, by_alias=True)
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False)[: MAX_PROBLEMS + 1]
        raise InvalidDocument(explain(model, error) for error in errors) from None


def _without_nulls(value: Any) -> Any:
    """Go writes an unset time or list as null."""
    if isinstance(value, Mapping):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
