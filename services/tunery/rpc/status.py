"""The one mapping between errors and gRPC status codes, in both directions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import grpc

from tunery.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    Overloaded,
    PermanentError,
    Refused,
    TemporaryError,
    TuneryError,
    Unsupported,
)
from tunery.rpc.failure_hints import describe_failure


class Unauthenticated(TemporaryError):
    """The token is missing or wrong. Temporary, so that no work is given up while someone fixes a secret."""

    reason = "Unauthenticated"


class InvalidRequest(InvalidInput):
    """`item` is the index of the entry at fault in the request's list, if the fault lies in one.

    It is sent in a trailer. A server that sends none, as those of 0.1.0 do, gives a plain InvalidInput.
    """

    reason = "InvalidInput"

    def __init__(self, message: str, item: int | None = None) -> None:
        super().__init__(message)
        self.item = item


_ITEM_TRAILER = "tunery-invalid-item"

_CODES: dict[type[BaseException], grpc.StatusCode] = {
    InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    NotFound: grpc.StatusCode.NOT_FOUND,
    Refused: grpc.StatusCode.FAILED_PRECONDITION,
    Unsupported: grpc.StatusCode.UNIMPLEMENTED,
    Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Conflict: grpc.StatusCode.ABORTED,
    Forbidden: grpc.StatusCode.PERMISSION_DENIED,
    Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    TemporaryError: grpc.StatusCode.UNAVAILABLE,
}
_ERRORS = {code: kind for kind, code in _CODES.items() if issubclass(kind, TuneryError)}

# Details are sent percent-encoded in a trailer, and clients drop a call whose trailers pass 8 KiB.
_MAX_DETAIL_BYTES = 2400


def status_of(error: Exception) -> tuple[grpc.StatusCode, str]:
    """The status that answers a call which raised this. An unexpected error tells only its type."""
    if not isinstance(error, TuneryError):
        return grpc.StatusCode.INTERNAL, f"internal error ({type(error).__name__}); see the server's log"
    known = (_CODES[kind] for kind in type(error).__mro__ if kind in _CODES)
    details = str(error).encode(errors="replace")
    if len(details) > _MAX_DETAIL_BYTES:
        details = details[:_MAX_DETAIL_BYTES] + b" ..."
    return next(known, grpc.StatusCode.FAILED_PRECONDITION), details.decode(errors="ignore")


def trailers_of(error: Exception) -> tuple[tuple[str, str], ...]:
    """The facts that go with the status, so that no caller has to read them from its words."""
    if not isinstance(error, InvalidInput):
        return ()
    item = error.item if isinstance(error, InvalidRequest) else None
    return ((_ITEM_TRAILER, "none" if item is None else str(item)),)


@contextmanager
def calling(peer: str, *, reason: str = "") -> Iterator[None]:
    """Turn a failed call inside the block into the error that its status stands for.

    `peer` names the other side for the user ("the DB manager"); `reason` goes onto temporary errors.
    """
    try:
        yield
    except grpc.RpcError as error:
        code = error.code()
        details = error.details() or "no details"
        kind = _ERRORS.get(code, TemporaryError)
        if kind is InvalidInput:
            for key, value in cast("Iterable[tuple[str, str]]", error.trailing_metadata() or ()):
                if key == _ITEM_TRAILER:
                    raise InvalidRequest(details, int(value) if value.isdecimal() else None) from error
        if issubclass(kind, PermanentError):
            raise kind(details) from error
        raise kind(describe_failure(peer, code, details), reason=reason) from error
