"""What happens around every call: errors become statuses, and the call is logged."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc

from tunery.errors import TuneryError
from tunery.rpc.status import status_of

log = logging.getLogger(__name__)

_Context = grpc.aio.ServicerContext[Any, Any]


@asynccontextmanager
async def _observed(method: str, context: _Context) -> AsyncIterator[None]:
    started = time.perf_counter()
    try:
        yield
    except grpc.aio.AbortError:
        raise
    except Exception as error:
        code, details = status_of(error)
        fields = {"method": method, "code": code.name, "details": details}
        if isinstance(error, TuneryError):
            log.warning("call failed", extra=fields)
        else:
            log.exception("call failed", extra=fields)
        await context.abort(code, details)
    if log.isEnabledFor(logging.DEBUG):
        log.debug("call", extra={"method": method, "seconds": round(time.perf_counter() - started, 6)})


def _wrap(method: str, handler: Any) -> Any:
    codecs = (handler.request_deserializer, handler.response_serializer)

    async def unary(request: Any, context: _Context) -> Any:
        async with _observed(method, context):
            return await handler.unary_unary(request, context)

    async def streaming(request: Any, context: _Context) -> AsyncIterator[Any]:
        async with _observed(method, context):
            async for reply in handler.unary_stream(request, context):
                yield reply

    if handler.response_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming, *codecs)
    return grpc.unary_unary_rpc_method_handler(unary, *codecs)


class CallInterceptor(grpc.aio.ServerInterceptor):
    """Wraps our own methods, and leaves gRPC's health and reflection as they are."""

    def __init__(self) -> None:
        self._wrapped: dict[str, Any] = {}

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        method = handler_call_details.method
        if method not in self._wrapped:
            handler = await continuation(handler_call_details)
            if handler is None or method.startswith("/grpc."):
                return handler
            self._wrapped[method] = _wrap(method, handler)
        return self._wrapped[method]
