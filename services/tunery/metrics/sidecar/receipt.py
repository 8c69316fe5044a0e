"""What the sidecar says of a drain. Its exit status tells nothing: a Job completes whatever that is."""

from dataclasses import dataclass, field

from google.protobuf import json_format

from tunery.metrics.source import CollectionIssues
from tunery_proto.sidecar_pb2 import DrainReply

MAX_MESSAGE_BYTES = 2000
"""The kubelet keeps 4,096 bytes of a termination message, and 12 KiB of all of a pod's."""
_MAX_WORDS_BYTES = 400


@dataclass(frozen=True, slots=True)
class Receipt:
    stored: bool
    error: str = ""
    attempt: int | None = None
    issues: CollectionIssues = field(default_factory=CollectionIssues)
    names_seen: list[str] = field(default_factory=list)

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
        for name in ("error", "first_skip", "gap", "note"):
            setattr(reply, name, getattr(reply, name).encode()[:_MAX_WORDS_BYTES].decode(errors="ignore"))
        while len((message := _as_json(reply)).encode()) > MAX_MESSAGE_BYTES and reply.names_seen:
            reply.names_seen.pop()
        return message

    @classmethod
    def from_reply(cls, reply: DrainReply) -> "Receipt":
        issues = CollectionIssues(reply.skipped_lines, reply.first_skip, reply.gap, reply.note)
        attempt = reply.attempt if reply.HasField("attempt") else None
        return cls(reply.stored, reply.error, attempt, issues, list(reply.names_seen))

    def to_reply(self) -> DrainReply:
        return DrainReply(
            stored=self.stored,
            error=self.error,
            attempt=self.attempt,
            skipped_lines=self.issues.skipped_lines,
            first_skip=self.issues.first_skip,
            gap=self.issues.gap,
            note=self.issues.note,
            names_seen=self.names_seen,
        )


def _as_json(reply: DrainReply) -> str:
    return json_format.MessageToJson(reply, indent=None, ensure_ascii=False)
