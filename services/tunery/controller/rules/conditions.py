"""Changes to a status's conditions. Each returns the same status if there is nothing to change."""

from typing import TYPE_CHECKING, TypeVar

from tunery.spec.model.status import OUTCOMES, Condition, Status

if TYPE_CHECKING:
    # `tunery list` needs these rules, and starts sooner without gRPC.
    from tunery.controller.backend import WaitReason

S = TypeVar("S", bound=Status)

WAITING = "Waiting"
_LEFT_BEHIND = frozenset({"Running", "Restarting", *OUTCOMES})
_MAX_MESSAGE = 4000


def _condition(condition_type: str, reason: str, message: str, now: str) -> Condition:
    if len(message) > _MAX_MESSAGE:
        message = message[: _MAX_MESSAGE - 4] + " ..."
    return Condition(
        type=condition_type, reason=reason, message=message, last_update_time=now, last_transition_time=now
    )


def enter(status: S, state: str, reason: str, message: str, now: str) -> S:
    """Make `state` the current condition. It goes last, which is the one that `kubectl get` shows."""
    conditions = []
    for condition in status.conditions:
        if condition.type == state or (condition.type == WAITING and state in OUTCOMES):
            continue
        if condition.type in _LEFT_BEHIND and condition.status == "True":
            change = {"status": "False", "last_update_time": now, "last_transition_time": now}
            condition = condition.model_copy(update=change)
        conditions.append(condition)
    update: dict[str, object] = {
        "conditions": [*conditions, _condition(state, reason, message, now)],
        "completion_time": now if state in OUTCOMES else None,
    }
    return status.model_copy(update=update)


def set_side_condition(status: S, condition_type: str, wait_reason: "WaitReason | None", now: str) -> S:
    """Set a condition that stands beside the current one, or remove it."""
    old = status.true_condition(condition_type)
    new = wait_reason and _condition(condition_type, wait_reason.reason, wait_reason.message, now)
    if (old and (old.reason, old.message)) == (new and (new.reason, new.message)):
        return status
    conditions = [condition for condition in status.conditions if condition.type != condition_type]
    if new:
        if old and old.reason == new.reason:
            new = new.model_copy(update={"last_transition_time": old.last_transition_time})
        conditions.insert(max(len(conditions) - 1, 0), new)
    return status.model_copy(update={"conditions": conditions})


def waiting_for(status: S, wait_reason: "WaitReason | None", now: str) -> S:
    return set_side_condition(status, WAITING, wait_reason, now)
