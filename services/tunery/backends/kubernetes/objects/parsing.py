"""From stored objects to documents. No object is so wrong that it cannot be reported on and deleted.

With no webhook, an Experiment's spec can be anything, and can be edited at any time. So the spec that the
operator accepted is kept in an annotation, and is the one that counts.
"""

import base64
import json
import zlib
from contextlib import suppress
from typing import NamedTuple

from tunery.backends.client import with_spec
from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.objects.naming import digest
from tunery.backends.kubernetes.objects.pods import pick
from tunery.errors import InvalidInput, TemporaryError, TuneryError
from tunery.spec.checks.corrections import is_correction
from tunery.spec.checks.edits import EDITABLE_FIELDS, frozen_differences
from tunery.spec.model.document import Metadata, field_names
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.parse import parse_experiment, parse_trial
from tunery.spec.model.status import ExperimentStatus, Stop
from tunery.spec.model.trial import Trial

ADMISSION = "tunery/admission"
"""`UID accepted PACKED-SPEC` or `UID refused GENERATION`. The uid voids it in a copy of the manifest."""
CHECKED = "tunery/checked"
"""`UID DIGEST`: what the operator has checked, so that it checks nothing twice."""
SET_ASIDE_AS = "tunery/set-aside-as"
"""The name of the experiment to which the operator is asked to move this failed one's trials."""

_BUDGET = tuple(field for field in EDITABLE_FIELDS if field != "suggestion")
_KEPT_BY_REVISIONS = ("revisions", "warmStart")
_MAX_PACKED = 64 * 1024
_OBJECTIVE = {"type": "minimize", "objectiveMetricName": "unknown"}
_PLACEHOLDERS = {
    "Experiment": {"objective": _OBJECTIVE, "trialTemplate": {}},
    "Trial": {"objective": _OBJECTIVE, "runSpec": {}},
}


class SpecReading(NamedTuple):
    spec: ExperimentSpec
    objection: TuneryError | None
    """Why the experiment must not go on."""
    is_accepted: bool


def accepted(found: Object, effective: ExperimentSpec | None = None) -> str | None:
    """None for a spec too large for an annotation, which then goes unfrozen."""
    spec = found["spec"]
    if effective and effective.revisions:
        spec = {name: value for name, value in spec.items() if name not in _KEPT_BY_REVISIONS}
        spec |= pick(effective.to_dict(), _KEPT_BY_REVISIONS)
    packed = base64.b64encode(zlib.compress(json.dumps(spec).encode())).decode()
    return f"{found['metadata']['uid']} accepted {packed}" if len(packed) <= _MAX_PACKED else None


def refused(found: Object, generation: int | None = None) -> str:
    """With another generation than the object's own, it counts as edited since its refusal."""
    metadata = found["metadata"]
    return f"{metadata['uid']} refused {metadata['generation'] if generation is None else generation}"


def check_record(found: Object, template_text: str) -> str:
    """What CHECKED holds once the fields that may not be edited, and a ConfigMap's template, have passed."""
    frozen = {name: value for name, value in found["spec"].items() if name not in EDITABLE_FIELDS}
    return f"{found['metadata']['uid']} {digest(json.dumps([frozen, template_text], sort_keys=True))}"


def is_checked(found: Object, template_text: str) -> bool:
    record = found["metadata"].get("annotations", {}).get(CHECKED)
    if not admission(found).startswith(f"{found['metadata']['uid']} refused ") and record is not None:
        return bool(record == check_record(found, template_text))
    # Release 0.1.0 left no such record, but accepted only what it had checked.
    return _accepted_spec(found) is not None


def admission(found: Object) -> str:
    """`kubectl replace` drops annotations and keeps the status, which therefore has a copy."""
    kept = (found.get("status") or {}).get("admission", "")
    return str(found["metadata"].get("annotations", {}).get(ADMISSION, kept))


def read_spec(found: Object) -> SpecReading:
    written = found.get("spec") or {}
    current, fault = _parsed_spec(found, written)
    frozen = _accepted_spec(found)
    if frozen is None or frozen == written:
        return SpecReading(current.spec, fault, is_accepted=frozen is not None)
    kept = {name: value for name, value in frozen.items() if name not in EDITABLE_FIELDS}
    effective, bad_edit = _parsed_spec(found, kept | pick(written, EDITABLE_FIELDS))
    if bad_edit:
        edits = pick(written, _BUDGET).items()
        valid = {name: value for name, value in edits if not _parsed_spec(found, frozen | {name: value})[1]}
        effective, _ = _parsed_spec(found, frozen | valid)
    if current.revision > effective.revision and not fault:
        return _next_revision(read_experiment(found, effective.spec), current)
    if effective.revision > 1:
        current = with_spec(current, warm_start=effective.spec.warm_start)
    differences = [] if fault or bad_edit else frozen_differences(effective, current)
    if is_correction(read_experiment(found, effective.spec), differences):
        return SpecReading(
            with_spec(effective, trial_template=current.spec.trial_template).spec, None, is_accepted=False
        )
    changes = str(fault or bad_edit or "; ".join(map(str, differences[:5])))
    objection = TemporaryError(
        f"{changes}. Undo that edit, or raise spec.revision to {effective.revision + 1} to go on with it",
        reason="SpecEdited",
    )
    return SpecReading(effective.spec, objection if changes else None, is_accepted=True)


def _next_revision(stored: Experiment, written: Experiment) -> SpecReading:
    """One that is refused changes nothing."""
    from tunery.backends.revisions import RevisionRefused, revised_with_kubectl

    try:
        return SpecReading(revised_with_kubectl(stored, written).spec, None, is_accepted=False)
    except (RevisionRefused, InvalidInput) as error:
        objection = TemporaryError(str(error), reason=RevisionRefused.reason)
        return SpecReading(stored.spec, objection, is_accepted=True)


def read_experiment(found: Object, spec: ExperimentSpec) -> Experiment:
    status = ExperimentStatus()
    with suppress(InvalidInput):
        status = parse_experiment(_with_spec(found, _PLACEHOLDERS["Experiment"])).status
    is_marked = admission(found).startswith(f"{found['metadata']['uid']} refused ")
    if status.was_refused and is_marked and admission(found) != refused(found):
        # It has been edited since, so it gets a fresh start.
        status = ExperimentStatus()
    return Experiment(metadata=_metadata(found), spec=spec, status=status)


def read_trial(found: Object) -> Trial:
    """An unreadable trial comes with the decision to fail it."""
    try:
        return parse_trial(_with_spec(found, found.get("spec")))
    except InvalidInput as fault:
        stop = Stop(outcome="Failed", reason="TrialInvalid", message=str(fault))
    bare = _with_spec(found, _PLACEHOLDERS["Trial"])
    try:
        trial = parse_trial(bare)
    except InvalidInput:
        trial = parse_trial(bare | {"status": None})
    status = trial.status if trial.status.outcome else trial.status.model_copy(update={"stop": stop})
    return trial.model_copy(update={"status": status})


def _with_spec(found: Object, spec: object) -> Object:
    return {"metadata": found["metadata"], "spec": spec, "status": found.get("status")}


def _metadata(found: Object) -> Metadata:
    return Metadata.model_validate(pick(found["metadata"], tuple(field_names(Metadata))))


def _parsed_spec(found: Object, spec: Object) -> tuple[Experiment, InvalidInput | None]:
    """If it cannot be parsed: a placeholder with its budget, and the fault."""
    try:
        return parse_experiment({"metadata": found["metadata"], "spec": spec}), None
    except InvalidInput as error:
        fault = InvalidInput(str(error))
    placeholder = {"metadata": found["metadata"], "spec": _PLACEHOLDERS["Experiment"]}
    with suppress(InvalidInput):
        budget = pick(spec, _BUDGET)
        return parse_experiment(placeholder | {"spec": placeholder["spec"] | budget}), fault
    return parse_experiment(placeholder), fault


def _accepted_spec(found: Object) -> Object | None:
    prefix, _, packed = admission(found).rpartition(" ")
    if prefix != f"{found['metadata']['uid']} accepted":
        return None
    try:
        return dict(json.loads(zlib.decompressobj().decompress(base64.b64decode(packed), MAX_BYTES)))
    except (ValueError, TypeError, zlib.error, RecursionError):
        return None
