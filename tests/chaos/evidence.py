"""All that is known of one experiment after a chaos run."""

import time
from collections import Counter
from dataclasses import dataclass, field

import grpc

from tests.chaos.diary import Run
from tests.chaos.races import Answer
from tunery_proto import api_pb2
from tunery_proto.api_pb2_grpc import DBManagerStub


@dataclass
class Evidence:
    spec: dict
    """As it was submitted."""
    runs: list[Run]
    status: dict
    """The experiment's status, which like `trials` and `stored` is Tunery's account, and is on trial."""
    trials: list[dict]
    stored: dict[str, list[str]]
    """Each trial's points, as the DB manager serves them."""
    cuts: Counter = field(default_factory=Counter)
    """How often a fault ended each trial's own processes."""
    cut_trials_may_fail: bool = False
    """On a cluster, a trial whose pod is deleted fails. Locally, it must run again."""
    answers: list[Answer] = field(default_factory=list)
    """Of the commands that were made to race."""
    stopped: Counter[str] = field(default_factory=Counter)
    """How often a `stop` among those may have interrupted each trial."""
    left_running: list[str] = field(default_factory=list)
    longest_silence: float = 0.0
    crashes: list[str] = field(default_factory=list)
    """Tracebacks, and exits that no fault accounts for."""


class Silence:
    """Measures how long an experiment neither gets on nor says why."""

    def __init__(self, clock=time.monotonic):
        self._clock = clock
        self._progress = None
        self._since = self._advanced = clock()
        self.longest = 0.0
        self.reason = ""

    def observe(self, progress, reason):
        """`progress` is anything that changes when the experiment gets on."""
        now = self._clock()
        if progress != self._progress:
            self._progress, self._since, self._advanced = progress, now, now
        if reason:
            self._since = now
        self.reason = reason
        self.longest = max(self.longest, now - self._since)

    @property
    def stalled_for(self):
        """With a reason or without."""
        return self._clock() - self._advanced


def stored_points(address, trials):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        get = DBManagerStub(channel).GetObservationLog
        replies = {
            name: get(api_pb2.GetObservationLogRequest(trial_name=name), timeout=60)
            for name in (trial["metadata"]["name"] for trial in trials)
        }
    return {
        name: [each.metric.value for each in reply.observation_log.metric_logs]
        for name, reply in replies.items()
    }
