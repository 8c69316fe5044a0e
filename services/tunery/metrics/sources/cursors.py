"""The cursor of a source that counts its own collection issues."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Self

from tunery.metrics.source import CollectionIssues


@dataclass(slots=True)
class Cursor:
    """A subclass adds its place in the source. Its fields' names are stored, so they must stay."""

    skipped: int = 0
    first_skip: str = ""
    gap: str = ""

    @classmethod
    def decode(cls, text: str) -> Self:
        return cls(**json.loads(text)) if text else cls()

    def encode(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    def skip(self, why: str) -> None:
        self.skipped += 1
        self.first_skip = self.first_skip or why

    def issues(self, note: str) -> CollectionIssues:
        return CollectionIssues(self.skipped, self.first_skip, self.gap, note)


def digest(text: str) -> str:
    """Stands for the text in a cursor, where room is short."""
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=6).hexdigest()
