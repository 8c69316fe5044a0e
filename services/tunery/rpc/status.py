"""The one mapping between errors and gRPC status codes, in both directions."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from tunery.errors import (
    Conflict,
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
    """The token is missing or wrong. Temporary, so that no work is given up while someone mends a secret."""


_CODES: dict[type[BaseException], grpc.StatusCode] = {
    InvalidInput: grpc.StatusCode.INVALID_ARGUMENT,
    NotFound: grpc.StatusCode.NOT_FOUND,
    Refused: grpc.StatusCode.FAILED_PRECONDITION,
    Unsupported: grpc.StatusCode.UNIMPLEMENTED,
    Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Conflict: grpc.StatusCode.ABORTED,
    Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    TemporaryError: grpc.StatusCode.UNAVAILABLE,
}
_ERRORS = {code: kind for kind, code in _CODES.items() if issubclass(kind, TuneryError)}

# Details travel percent-encoded in a trailer, and clients drop a call whose trailers pass 8 KiB.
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
        if issubclass(kind, PermanentError):
            raise kind(details) from error
        raise kind(describe_failure(peer, code, details), reason=reason) from error
