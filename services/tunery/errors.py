"""Errors, named for their remedy: wait and try again, or give up and tell the user.

A message is for the user as it stands. It names the field or the cause, and never holds a secret.
"""


class TuneryError(Exception):
    """An expected failure, shown without a traceback."""

    def __init__(self, message: str, *, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or type(self).__name__
        """One CamelCase word, for a condition's `reason`."""


class TemporaryError(TuneryError):
    """The same call may succeed later."""


class Overloaded(TemporaryError):
    """There is too much work waiting already."""


class Conflict(TemporaryError):
    """Someone else changed the object first: read it again."""


class PermanentError(TuneryError):
    """The same call will fail again."""


class InvalidInput(PermanentError):
    """The request, manifest or option is wrong."""


class NotFound(PermanentError):
    """There is nothing of that name."""


class Refused(PermanentError):
    """The input is well formed, but what is stored rules it out."""


class Unsupported(PermanentError):
    """The other side does not offer this call."""
