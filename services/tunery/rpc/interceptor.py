"""What happens around every call: the token is checked, errors become statuses, and the call is recorded."""

import hmac
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.message import DecodeError

from tunery.errors import InvalidInput, TuneryError, Unsupported
from tunery.rpc.guards import Guard, bearer_token
from tunery.rpc.intake import Intake
from tunery.rpc.status import Unauthenticated, status_of, trailers_of

if TYPE_CHECKING:
    from tunery.rpc.monitoring import CallMetrics

log = logging.getLogger(__name__)

_Context = grpc.aio.ServicerContext[Any, Any]
_Behaviour = Callable[[Any, _Context], Awaitable[Any]]

_HEALTH = "/grpc.health."
_BUILT_IN = "/grpc."


class CallInterceptor(grpc.aio.ServerInterceptor):
    """Wraps our own methods. Reflection needs the token too; health does not, since probes have none."""

    def __init__(
        self, token: str | None = None, metrics: "CallMetrics | None" = None, guard: Guard | None = None
    ) -> None:
        self._guard = guard
        self._token = token.encode() if token is not None else None
        self._metrics = metrics
        self._intake = Intake()
        self._handlers: dict[str, Any] = {}

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        path = handler_call_details.method
        if path not in self._handlers:
            if (handler := await continuation(handler_call_details)) is None:
                return _unknown(path)
            self._handlers[path] = handler if path.startswith(_BUILT_IN) else self._wrap(path, handler)
        if (
            self._token is not None
            and not path.startswith(_HEALTH)
            and (problem := _token_problem(self._token, handler_call_details))
        ):
            return self._refusal(path, problem)
        return self._handlers[path]

    def _wrap(self, path: str, handler: Any) -> Any:
        # gRPC would answer a request that it cannot parse with UNKNOWN, and leave it out of logs and metrics.
        async def receive(context: _Context) -> Any:
            try:
                request = handler.request_deserializer(await self._intake.receive(context))
            except DecodeError:
                raise InvalidInput(f"the request is not the protobuf message that {path} takes") from None
            if self._guard:
                await self._guard(path, request, context)
            return request

        async def unary(_requests: Any, context: _Context) -> Any:
            return await handler.unary_unary(await receive(context), context)

        async def streaming(_requests: Any, context: _Context) -> None:
            # Closed here, so that a caller who leaves frees at once what the servicer holds.
            async with aclosing(handler.unary_stream(await receive(context), context)) as replies:
                async for reply in replies:
                    await context.write(reply)

        serializer = handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(self._observed(path, streaming), None, serializer)
        return grpc.stream_unary_rpc_method_handler(self._observed(path, unary), None, serializer)

    def _refusal(self, path: str, problem: str) -> Any:
        async def refuse(_requests: Any, _context: _Context) -> None:
            raise Unauthenticated(problem)

        # As a stream, the call is answered without its request being read.
        return grpc.stream_stream_rpc_method_handler(self._observed(path, refuse))

    def _observed(self, path: str, behaviour: _Behaviour) -> _Behaviour:
        metrics = None if path.startswith(_BUILT_IN) else self._metrics

        async def call(request: Any, context: _Context) -> Any:
            started = time.perf_counter()
            code = grpc.StatusCode.CANCELLED
            if metrics:
                metrics.started(path)
            try:
                reply = await behaviour(request, context)
                code = grpc.StatusCode.OK
                return reply
            except grpc.aio.AbortError:
                code = context.code()
                raise
            except Exception as error:
                code, details = status_of(error)
                _log_failure(path, code, details, error, context)
                # gRPC keeps the error in a cycle, and through its frames the request, until a collection.
                error.__traceback__ = None
                await context.abort(code, details, trailers_of(error))
            finally:
                seconds = time.perf_counter() - started
                if metrics:
                    metrics.finished(path, code, seconds)
                if log.isEnabledFor(logging.DEBUG):
                    log.debug("call", extra={"method": path, "code": code.name, "seconds": round(seconds, 6)})

        return call


def _token_problem(token: bytes, details: grpc.HandlerCallDetails) -> str:
    given = bearer_token(details.invocation_metadata)
    if given is None:
        return "this service needs a bearer token"
    return "" if hmac.compare_digest(given.encode(errors="replace"), token) else "the bearer token is wrong"


def _unknown(path: str) -> Any:
    async def answer(_requests: Any, context: _Context) -> None:
        await context.abort(*status_of(Unsupported(f"this server does not offer {path}")))

    return grpc.stream_stream_rpc_method_handler(answer)


def _log_failure(path: str, code: grpc.StatusCode, details: str, error: Exception, context: _Context) -> None:
    fields = {"method": path, "code": code.name, "details": details, "peer": context.peer()}
    if isinstance(error, TuneryError):
        log.warning("call failed", extra=fields)
    else:
        log.error("call failed", extra=fields, exc_info=error)
