"""Structured logs on standard error: JSON lines, or `key=value` text for a terminal.

Log a constant message and pass what varies in `extra`: `log.info("listening", extra={"address": address})`.
"""

import json
import logging
import sys
from datetime import UTC, datetime

_STANDARD_FIELDS = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        time = time.replace("+00:00", "Z")
        level = record.levelname.lower()
        fields = {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            entry = {"time": time, "level": level, "logger": record.name, "message": record.getMessage()}
            return json.dumps(entry | fields | ({"exception": trace} if trace else {}), default=str)
        pairs = "".join(f" {key}={value}" for key, value in fields.items())
        return f"{time} {level:<7} {record.getMessage()}{pairs}\n{trace}".rstrip()


def configure_logging(level: str = "info", log_format: str = "auto") -> None:
    """Send the process's logs to standard error. `auto` is text on a terminal and JSON elsewhere."""
    handler = logging.StreamHandler()
    as_json = log_format == "json" or (log_format == "auto" and not sys.stderr.isatty())
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("tunery").setLevel(level.upper())
    logging.captureWarnings(True)
