"""A run's progress in a notebook: a bar and the latest trials, in an output of bounded size."""

from collections import deque

from tunery.display.notebook.markup import element, output

_LATEST_TRIALS = 8
_FAILURES = 3
_LONGEST_NOTE = 4000
_COLOURS = {"green": "color: #059669", "red": "color: #e5484d", "yellow": "color: #c2710c"}
_LINES = "margin: 4px 0; white-space: pre-wrap"


class ProgressOutput:
    def __init__(self) -> None:
        self._latest: deque[tuple[str, str]] = deque(maxlen=_LATEST_TRIALS)
        self._failures: list[str] = []

    def add_trial(self, line: str, note: str, style: str) -> None:
        self._latest.append(("\n".join(filter(None, [line, note[:_LONGEST_NOTE]])), style))

    def add_failure(self, trial_name: str, message: str) -> None:
        """The first ones stay when their trials have left the list."""
        if len(self._failures) < _FAILURES:
            self._failures.append(f"{trial_name} failed: {message[:_LONGEST_NOTE]}")

    def rendered(self, finished: int, budget: int | None, facts: str, waiting: str) -> dict[str, str]:
        waiting = waiting and f"waiting: {waiting}"
        lines = [(waiting, "yellow"), *self._latest.copy(), *((each, "red") for each in self._failures)]
        lines = [(text, style) for text, style in lines if text]
        bar = element("progress", value=finished, max=budget) if budget else None
        page = output(
            element("div", bar, " ", facts),
            *(element("pre", text, style=f"{_LINES}; {_COLOURS.get(style, '')}") for text, style in lines),
        )
        return {"text/html": page, "text/plain": "\n".join([facts, *(text for text, _ in lines)])}
