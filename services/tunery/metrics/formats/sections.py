"""A line such as `Validation`, which labels the `name: value` lines right below it."""

import re
from dataclasses import dataclass

from tunery.metrics.formats.labels import SPLIT
from tunery.metrics.formats.values import SEPARATORS

_LINE = re.compile(
    rf"""\W*+ (?: (?P<heading>{SPLIT}) (?:\ (?:set|phase|results?|metrics))? \W*+
               | (?P<entry> [a-z][\w/@.\ -]{{0,40}}+ [{SEPARATORS}] [\ \t]*+ \S{{1,40}}+ \s*+ ) )?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_MAX_OTHER_LINES = 8


@dataclass(slots=True)
class Section:
    heading: str = ""
    others: int = 0
    """The lines that were passed over since the heading, or since the last line with a wanted name."""

    def pass_over(self, text: bytes) -> None:
        """Lines without a wanted name. They are read from the end, so that most cost nothing."""
        others = 0
        while text := text.rstrip(b"\r\n"):
            start = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
            found, text = _LINE.fullmatch(text[start:].decode(errors="replace")), text[:start]
            if found and found["heading"]:
                self.heading, self.others = found["heading"].lower(), others
                return
            others += 1
            if not found or others > _MAX_OTHER_LINES:
                self.close()
                return
        self.others += others
        if not self.heading or self.others > _MAX_OTHER_LINES:
            self.close()

    def heading_of(self, line: str) -> str:
        """For the next line, which has a wanted name."""
        self.others = 0
        if not ((found := _LINE.fullmatch(line)) and found["entry"]):
            self.close()
        return self.heading

    def close(self) -> None:
        self.heading, self.others = "", 0
