"""Errors, named for their remedy: wait and try again, or give up and tell the user.

A message is shown to the user unchanged. It names the field or the cause, and never holds a secret.
This file's text is sent to clusters with `report`, so it imports nothing and runs on Python 3.9.
"""


class TuneryError(Exception):
    """An expected failure, shown without a traceback."""

    reason = "TuneryError"
    """One CamelCase word, for a condition's `reason`. Users' scripts read it, so a rename keeps it."""

    def __init__(self, message: str, *, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or self.reason


class TemporaryError(TuneryError):
    """The same call may succeed later."""

    reason = "TemporaryError"


class Overloaded(TemporaryError):
    """There is too much work waiting already."""

    reason = "Overloaded"


class Conflict(TemporaryError):
    """Someone else changed the object first: read it again."""

    reason = "Conflict"


class Forbidden(TemporaryError):
    """RBAC, a quota or an admission policy is in the way. An administrator can lift it."""

    reason = "Forbidden"


class CredentialsRejected(TemporaryError):
    """The Kubernetes API does not know who is calling."""

    reason = "Unauthorized"


class PermanentError(TuneryError):
    """The same call will fail again."""

    reason = "PermanentError"


class InvalidInput(PermanentError):
    """The request, manifest or option is wrong."""

    reason = "InvalidInput"


class NotFound(PermanentError):
    """There is nothing of that name."""

    reason = "NotFound"


class Refused(PermanentError):
    """The input is well formed, but what is stored rules it out."""

    reason = "Refused"


class CheckpointMissing(Refused):
    """A trial is to go on from its parent's checkpoint, and there is none."""

    reason = "CheckpointMissing"
    exit_status = 66
    """Of the container that copies checkpoints, which is all that the operator can see of it."""


class Unsupported(PermanentError):
    """The other side does not offer this call."""

    reason = "Unsupported"


class Damaged(PermanentError):
    """What is stored cannot be read."""

    reason = "Damaged"
