"""A Job's `backoffLimit` and `activeDeadlineSeconds`, for the attempts that stand for its pods."""

import math
import time
from collections.abc import Mapping
from typing import Any

from tunery.backends.local.trials.attempt import Limits, Record
from tunery.backends.local.trials.container import pod_spec
from tunery.errors import InvalidInput
from tunery.spec.model.scalars import shown
from tunery.spec.model.trial import TrialSpec

_JOB = "spec.trialTemplate.trialSpec.spec"


def _stated(fields: Mapping[str, Any], path: str, name: str, lowest: int) -> int | None:
    value = fields.get(name)
    if value is None or (type(value) is int and lowest <= value < 2**63):
        return value
    raise InvalidInput(f"{path}.{name}: expected a whole number from {lowest} up, got {shown(value)}")


def attempt_limits(spec: TrialSpec, previous: Record) -> Limits:
    """Raises InvalidInput. Kubernetes' default of six retries is for lost nodes, and does not apply here."""
    job, now = spec.run_spec["spec"], time.time()
    retries = _stated(job, _JOB, "backoffLimit", 0) or 0
    job_deadline = now + (_stated(job, _JOB, "activeDeadlineSeconds", 1) or math.inf)
    pod_seconds = _stated(pod_spec(spec), f"{_JOB}.template.spec", "activeDeadlineSeconds", 1)
    has_vanished = previous.pid is not None and previous.exit_status is None and not previous.expired
    if previous.interrupted or previous.write_error or has_vanished:
        # Its work is lost through no fault of its own, so it gets the whole time again.
        retries = previous.limits.retries
    elif is_retried(previous):
        retries, job_deadline = previous.limits.retries - 1, previous.limits.job_deadline
    return Limits(retries, min(job_deadline, now + (pod_seconds or math.inf)), job_deadline)


def is_retried(record: Record) -> bool:
    """Whether an attempt that has ended failed, and its Job would start another pod."""
    has_failed = record.expired or (bool(record.exit_status) and record.kill_at is None)
    return has_failed and record.limits.retries > 0 and record.written_at < record.limits.job_deadline
