"""An error as the words of a Waiting condition."""

from tunery.controller.backend import Hold
from tunery.errors import TuneryError


def hold_for(error: Exception) -> Hold:
    if isinstance(error, TuneryError):
        return Hold(error.reason, str(error))
    if isinstance(error, OSError):
        return Hold("SystemError", str(error))
    return Hold("InternalError", f"the controller met {error!r}; its log has the traceback")
