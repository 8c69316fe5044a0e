"""An experiment's record of what was changed, and when.

Edits are found by comparing the spec with the values last seen, so those made with kubectl are recorded too.
"""

import hashlib
import json

from tunery.spec.checks.edits import EDITABLE_FIELDS
from tunery.spec.model.document import Document, field_names
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.status import Change, ChangeKind, ExperimentStatus

MAX_CHANGES = 50
_MAX_MESSAGE = 1000
_ATTRIBUTES = {field: field_names(ExperimentSpec)[field] for field in EDITABLE_FIELDS if field != "wishes"}
_UNSET = {"desiredState": "Running"}


def with_change(status: ExperimentStatus, kind: ChangeKind, message: str, now: str) -> ExperimentStatus:
    """The status with one more entry in its record, and without the oldest if the record is full."""
    earlier = status.changes or []
    if len(message) > _MAX_MESSAGE:
        message = message[: _MAX_MESSAGE - 4] + " ..."
    change = Change(number=earlier[-1].number + 1 if earlier else 1, time=now, kind=kind, message=message)
    return status.model_copy(update={"changes": [*earlier, change][-MAX_CHANGES:]})


def with_edits_recorded(experiment: Experiment, now: str) -> ExperimentStatus:
    """The status with an entry for the editable fields that differ from when it was last called."""
    status, before = experiment.status, experiment.status.observed_fields
    values = {field: getattr(experiment.spec, attribute) for field, attribute in _ATTRIBUTES.items()}
    fields = {field: _text(value) for field, value in values.items() if value is not None}
    if fields == before:
        return status
    status = status.model_copy(update={"observed_fields": fields})
    if before is None:
        return status
    edits = (
        f"{field}: was {_shown(before, field)}, now {_shown(fields, field)}"
        for field in before | fields
        if before.get(field) != fields.get(field)
    )
    return with_change(status, "Edit", "; ".join(edits), now)


def _text(value: object) -> str:
    if not isinstance(value, Document | dict | list):
        return str(value)
    content = json.dumps(value, sort_keys=True, default=Document.to_dict)
    return f"a value with the checksum {hashlib.sha256(content.encode()).hexdigest()[:8]}"


def _shown(fields: dict[str, str], field: str) -> str:
    return fields.get(field, _UNSET.get(field, "not set"))
