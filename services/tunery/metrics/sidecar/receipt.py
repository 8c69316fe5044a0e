"""What the sidecar says of a drain. Its exit status tells nothing: a Job completes whatever that is."""

from dataclasses import asdict, dataclass, field
from typing import Any

from google.protobuf import json_format

from tunery.metrics.shipper import SuccessfulEnd
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.wire import add_logs, from_log
from tunery_proto.sidecar_pb2 import AmbiguousName, DrainReply

MAX_MESSAGE_BYTES = 2000
"""The kubelet keeps 4,096 bytes of a termination message, and 12 KiB of all of a pod's."""
_MAX_WORDS_BYTES = 400
_FEW_WORDS_BYTES = 80
_TOO_LONG = DrainReply(
    gap="the sidecar's receipt has no room for its last points, or for the metrics that it could not read; "
    "end the last line with a newline, and see the sidecar's log"
)


@dataclass(frozen=True, slots=True)
class Receipt:
    stored: bool
    error: str = ""
    attempt: int | None = None
    issues: CollectionIssues = field(default_factory=CollectionIssues)
    names_seen: list[str] = field(default_factory=list)
    if_succeeded: SuccessfulEnd | None = None
    """If set, it holds in place of `issues` when the primary container has succeeded."""

    @classmethod
    def parse(cls, termination_message: str | None) -> "Receipt | None":
        """None if the message is no receipt, as when the sidecar was killed before it began to drain."""
        try:
            reply = json_format.Parse(termination_message or "", DrainReply(), ignore_unknown_fields=True)
        except (json_format.ParseError, TypeError):  # protobuf 4 raises TypeError for JSON such as `5`.
            return None
        return cls.from_reply(reply) if reply.stored or reply.error else None

    def termination_message(self) -> str:
        """Cut to size here, because the kubelet would cut through the JSON."""
        reply = self.to_reply()
        _cut_words(reply, _MAX_WORDS_BYTES)
        while reply.names_seen and not _fits(reply):
            reply.names_seen.pop()
        if not _fits(reply):
            _cut_words(reply, _FEW_WORDS_BYTES)
        # What decides whether the trial has a result is never just left out.
        if not _fits(reply) and self.if_succeeded:
            reply.if_succeeded.CopyFrom(_TOO_LONG)
        if not _fits(reply):
            reply = DrainReply(stored=self.stored, error=reply.error, attempt=self.attempt, gap=_TOO_LONG.gap)
        return _as_json(reply)

    @classmethod
    def from_reply(cls, reply: DrainReply) -> "Receipt":
        attempt = reply.attempt if reply.HasField("attempt") else None
        end = None
        if reply.HasField("if_succeeded"):
            points = [from_log(each) for each in reply.if_succeeded.last_points]
            end = SuccessfulEnd(points, _issues_in(reply.if_succeeded))
        return cls(reply.stored, reply.error, attempt, _issues_in(reply), list(reply.names_seen), end)

    def to_reply(self) -> DrainReply:
        reply = DrainReply(
            stored=self.stored, error=self.error, attempt=self.attempt, names_seen=self.names_seen
        )
        reply.MergeFrom(_as_reply(self.issues))
        if self.if_succeeded:
            reply.if_succeeded.CopyFrom(_as_reply(self.if_succeeded.issues))
            add_logs(reply.if_succeeded.last_points, self.if_succeeded.points)
        return reply


@dataclass(frozen=True, slots=True)
class LastPoints:
    """The points that a receipt brought, as a source, so that they too are stored exactly once."""

    points: list[Point]
    name: str = "receipt"

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        return Batch([] if cursor else self.points, "stored", caught_up=True)

    def issues(self, cursor: str) -> CollectionIssues:
        return CollectionIssues()

    async def names_seen(self) -> list[str]:
        return []


def _as_reply(issues: CollectionIssues) -> DrainReply:
    series = [AmbiguousName(name=name, full_names=full_names) for name, full_names in issues.series]
    fields: dict[str, Any] = asdict(issues) | {"series": series}
    del fields["gap_is_outage"]  # Only the operator can tell.
    return DrainReply(**fields)


def _issues_in(reply: DrainReply) -> CollectionIssues:
    return CollectionIssues(
        skipped_lines=reply.skipped_lines,
        first_skip=reply.first_skip,
        gap=reply.gap,
        note=reply.note,
        gap_is_past=reply.gap_is_past,
        unreadable=tuple(reply.unreadable),
        ends_unreadable=tuple(reply.ends_unreadable),
        series=tuple((each.name, tuple(each.full_names)) for each in reply.series),
    )


def _cut_words(reply: DrainReply, size: int) -> None:
    for name in ("error", "first_skip", "gap", "note"):
        setattr(reply, name, getattr(reply, name).encode()[:size].decode(errors="ignore"))
    if reply.HasField("if_succeeded"):
        _cut_words(reply.if_succeeded, size)


def _fits(reply: DrainReply) -> bool:
    return len(_as_json(reply).encode()) <= MAX_MESSAGE_BYTES


def _as_json(reply: DrainReply) -> str:
    return json_format.MessageToJson(reply, indent=None, ensure_ascii=False)
