"""What a pattern in `metricsFormat` must be, for the manifest's checks and the reader of lines alike."""

from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.model.scalars import shown


def compile_metrics_format(pattern: str) -> Any:
    """An RE2 pattern over bytes. Raises InvalidInput, whose message goes on from the field's path."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InvalidInput(
            f"is not a regular expression in Go's syntax, which has no look-around: {said[:200]}"
        ) from None
    if compiled.groups < 2:
        raise InvalidInput(
            "needs two groups, the name and the value, as in (loss)=(\\S+); "
            f"{shown(pattern)} has {compiled.groups}"
        )
    return compiled
