"""A line such as `Validation`, which labels the `name: value` lines or the table right below it."""

import re
from dataclasses import dataclass

from tunery.metrics.formats.labels import SPLIT
from tunery.metrics.formats.values import SEPARATORS

GROUP_ENTRY = re.compile(r"\|\ {2,8}+(?P<name>[^\s|]++)\ *+\|\ *+(?P<value>[^|]*+)\|\s*+")
"""In a box, an indented name belongs to the group above it, such as `rollout/`."""

_LINE = re.compile(
    rf"""(?P<member>{GROUP_ENTRY.pattern})
       | \|\ (?P<group>[\w.-]{{1,40}}+/) [\ |]*+
       | \W*+ (?: (?P<heading>{SPLIT}) (?:\ (?:set|phase|results?|metrics))? \W*+
                | (?P<entry> [a-z][\w/@.\ -]{{0,40}}+ [{SEPARATORS}] [\ \t]*+ \S{{1,40}}+ \s*+ ) )?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_CAPTION = re.compile(
    rb"(?:results?|metrics) (?:for|on) (?:the )?([a-z]\w{0,30})(?: set)?:\s*\Z", re.IGNORECASE
)
_MAX_OTHER_LINES = 8


@dataclass(slots=True)
class Section:
    heading: str = ""
    others: int = 0
    """The lines that were passed over since the heading, or since the last line with a wanted name."""

    def pass_over(self, text: bytes) -> None:
        """Lines without a wanted name. They are read from the end, so that most cost nothing."""
        others, end = 0, len(text)
        while end > 0:
            start = text.rfind(b"\n", 0, end) + 1
            start = text.rfind(b"\r", start, end) + 1 or start
            line, end = text[start:end], start - 1
            if not line:
                continue
            found = _LINE.fullmatch(line.decode(errors="replace"))
            caption = line.rstrip().endswith(b":") and _CAPTION.search(line)
            if heading := caption[1].decode() if caption else found and (found["heading"] or found["group"]):
                self.heading, self.others = heading if heading.endswith("/") else heading.lower(), others
                return
            others += not (found and found["member"])
            if not found or others > _MAX_OTHER_LINES:
                self.close()
                return
        self.others += others
        if not self.heading or self.others > _MAX_OTHER_LINES:
            self.close()

    def heading_of(self, line: str) -> str:
        """For the next line, which has a wanted name."""
        self.others = 0
        found = _LINE.fullmatch(line)
        if not (found and found["member" if self.heading.endswith("/") else "entry"]):
            self.close()
        return self.heading

    def close(self) -> None:
        self.heading, self.others = "", 0
