"""Recognizes a repeated call of Katib's clients, which do not number their calls.

Only a whole call is ever a repeat. Katib's SDK gives times in whole seconds, so an equal call may also be a
new evaluation with the same values: it is taken for one if another call of that second came in between.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from tunery.db_manager.points import Point
from tunery_proto.api_pb2 import ObservationLog

_REMEMBERED_CALLS = 8
_ZERO_TIME = "0001-01-01 00:00:00.000000"
_WHOLE_SECOND = ".000000"


class Fingerprint(NamedTuple):
    time: str
    digest: str
    """Empty if the call has no time, and so cannot be told from a new one."""


def fingerprint(log: ObservationLog, points: Sequence[Point]) -> Fingerprint:
    time = points[-1][0]
    # Katib's collectors give untimed lines the zero time, but send a whole log, in which names recur.
    if not log.metric_logs[-1].time_stamp or (
        time == _ZERO_TIME and len({point[1] for point in points}) == len(points)
    ):
        return Fingerprint("", "")
    return Fingerprint(time, blake2b(log.SerializeToString(), digest_size=8).hexdigest())


def remember(history: str, call: Fingerprint) -> str | None:
    """The history with this call in it, or None if the call is a repeat.

    A history is the latest time of any call, and then the digests of the last calls, newest first.
    """
    latest, *digests = history.split(",")
    if call.digest and call.digest in digests:
        same_moment = call.digest == digests[0] or not call.time.endswith(_WHOLE_SECOND)
        if same_moment or call.time < latest:
            return None
    return ",".join([max(latest, call.time), call.digest, *digests[: _REMEMBERED_CALLS - 1]])
