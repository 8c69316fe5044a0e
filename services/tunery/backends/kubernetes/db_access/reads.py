"""The DB manager's HTTP port, where users read points through the API server's proxy.

A port-forward would open the whole DB manager to them, and the proxy does not carry gRPC.
"""

import hmac
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from aiohttp import web

from tunery.backends.kubernetes.db_access.owners import TrialOwners
from tunery.backends.kubernetes.objects.ports import TRIAL_UID_HEADER
from tunery.db_manager.servicers import ObservationsServicer
from tunery.errors import Forbidden, InvalidInput, TuneryError
from tunery.metrics.wire import from_log
from tunery_proto import observations_pb2 as pb

log = logging.getLogger(__name__)

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def reads_app(
    observations: ObservationsServicer, owners: TrialOwners, refused: Callable[[], None]
) -> web.Application:
    async def checked(request: web.Request) -> str:
        namespace, name = request.match_info["namespace"], request.match_info["trial"]
        owner = await owners.in_namespace(namespace, name)
        uid = request.headers.get(TRIAL_UID_HEADER, "").encode(errors="replace")
        if not (owner and hmac.compare_digest(uid, owner.uid.encode())):
            raise Forbidden(
                f"no points belong to this trial {namespace}/{name}. If it is a copy, they are the original's"
            )
        return name

    async def points(request: web.Request) -> web.StreamResponse:
        """A line of JSON for each page, and `null` after the last."""
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        wanted = pb.ReadPointsRequest(trial_name=await checked(request))
        async with aclosing(observations.ReadPoints(wanted, None)) as pages:
            page = await anext(pages, None)
            await response.prepare(request)
            try:
                while page is not None:
                    await response.write(json.dumps([*map(from_log, page.points)]).encode() + b"\n")
                    page = await anext(pages, None)
                await response.write(b"null\n")
            except (TuneryError, ConnectionError) as error:
                log.warning("a read was cut short", extra={"cause": str(error)})
        return response

    async def curve(request: web.Request) -> web.StreamResponse:
        name, count = await checked(request), request.query.get("points", "")
        if not (count.isascii() and count.isdecimal() and len(count) < 9):
            raise InvalidInput(f"points: needs a number, got {count[:20]!r}")
        wanted = pb.SampleCurveRequest(
            trial_name=name, metric_name=request.query.get("metric", ""), max_points=int(count)
        )
        sampled = (await observations.SampleCurve(wanted, None)).points
        return web.json_response(
            [(point.step if point.HasField("step") else point.index + 1, point.value) for point in sampled]
        )

    async def output(request: web.Request) -> web.StreamResponse:
        kept = await observations.ReadOutput(pb.ReadOutputRequest(trial_name=await checked(request)), None)
        return web.json_response(kept.output if kept.HasField("output") else None)

    @web.middleware
    async def with_errors(request: web.Request, handler: _Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except TuneryError as error:
            status = 403 if isinstance(error, Forbidden) else 400 if isinstance(error, InvalidInput) else 503
            if status == 403:
                refused()
            log.warning(
                "call failed", extra={"path": request.path, "details": str(error), "peer": request.remote}
            )
            return web.json_response({"message": str(error)}, status=status)

    application = web.Application(middlewares=[with_errors])
    trial = "/namespaces/{namespace}/trials/{trial}"
    application.add_routes(web.get(f"{trial}/{each.__name__}", each) for each in (points, curve, output))
    return application
