"""The HTTP routes. Only the one POST changes anything. The JSON is for our own pages, and may change."""

import asyncio
import gzip
import json
import re
from collections.abc import Awaitable, Callable
from pathlib import PurePath

from aiohttp import web

from tunery.dashboard.access import Authenticator, Hosts, Unauthorized, Viewer
from tunery.dashboard.assets import BASE_POLICY, CONTENT_TYPES, read_assets
from tunery.dashboard.views import View
from tunery.errors import CredentialsRejected, Forbidden, InvalidInput, NotFound, Refused, TuneryError

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MAX_CURVES = 60
_FIRST_REPLY_SECONDS = 0.7
_NAME = re.compile(r"\w[\w.-]{0,252}", re.ASCII)
_FEWEST_BYTES_COMPRESSED = 16 * 1024
_HEADERS = {
    "Content-Security-Policy": f"{BASE_POLICY}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


async def _answer(viewer: Viewer, request: web.Request, *, steer: bool) -> View:
    def needed(name: str) -> str:
        if not request.query.get(name):
            raise InvalidInput(f"{name}: is needed")
        return request.query[name]

    for field, value in request.query.items():
        if field in ("namespace", "name", "trial") and value and not _NAME.fullmatch(value):
            raise InvalidInput(f"{field}: {value[:80]!r} is not a name")
    queries = viewer.queries
    namespace, trial = request.query.get("namespace", ""), request.query.get("trial", "")
    if request.method == "POST":
        if not steer:
            raise Forbidden(
                "this dashboard only reads: start it with --steer, or set the chart's dashboard.steer"
            )
        return await viewer.controls.act(namespace, needed("name"), trial, await request.read())
    match request.match_info["question"]:
        case "offers":
            return (
                await viewer.controls.offers(namespace, needed("name"), trial) if steer else {"offers": None}
            )
        case "experiments":
            return await queries.experiments()
        case "experiment":
            cursor = request.query.get("cursor", "")
            return await queries.experiment(namespace, needed("name"), cursor, _FIRST_REPLY_SECONDS)
        case "importance":
            return await queries.importance(namespace, needed("name"), needed("metric"))
        case "comparison":
            return await queries.comparison(namespace, request.query.getall("name", []))
        case "trial":
            return await queries.trial(namespace, needed("trial"))
        case "curves":
            trial_names = request.query.getall("trial", [])
            if len(trial_names) > MAX_CURVES:
                raise InvalidInput(f"trial: at most {MAX_CURVES} at once, got {len(trial_names)}")
            return await queries.curves(namespace, trial_names, needed("metric"))
        case question:
            raise NotFound(f"there is no /api/{question}")


def _is_from_elsewhere(request: web.Request) -> bool:
    """The token alone does not rule that out: a proxy may add it to whatever a browser sends."""
    site, origin = (request.headers.get(each) for each in ("Sec-Fetch-Site", "Origin"))
    if site in ("cross-site", "same-site"):
        return True
    # Over plain HTTP beyond loopback, a browser names only the origin.
    if not site and origin and origin.partition("://")[2] != request.headers.get("Host"):
        return True
    # For another site, it sends JSON only with the server's consent, which this one never gives.
    return request.method == "POST" and request.content_type != "application/json"


def _status_of(error: TuneryError, authenticator: Authenticator) -> int:
    # Behind a shared token, it is the server's own credentials that Kubernetes has rejected.
    if isinstance(error, Unauthorized) or (
        isinstance(error, CredentialsRejected) and authenticator.asks_for == "kubernetes"
    ):
        return 401
    if isinstance(error, Forbidden):
        return 403
    if isinstance(error, Refused):
        return 409
    return 404 if isinstance(error, NotFound) else 400 if isinstance(error, InvalidInput) else 503


async def _reply(request: web.Request, text: str, content_type: str, status: int = 200) -> web.Response:
    body, headers = text.encode(), {}
    if len(body) >= _FEWEST_BYTES_COMPRESSED and "gzip" in request.headers.get("Accept-Encoding", ""):
        # aiohttp's own compression has no choice of level, and takes three times as long.
        body, headers = await asyncio.to_thread(gzip.compress, body, 1), {"Content-Encoding": "gzip"}
    return web.Response(body=body, status=status, headers=headers, content_type=content_type, charset="utf-8")


def make_app(authenticator: Authenticator, hosts: Hosts, *, steer: bool) -> web.Application:
    assets = read_assets()

    @web.middleware
    async def check_host(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not hosts.allow(request.headers.get("Host", "")):
            raise web.HTTPForbidden(
                text="This dashboard does not answer to that host name. To allow it, start it with "
                "--allow-host NAME, or add the name to the chart's dashboard.hosts.\n"
            )
        return await handler(request)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def api(request: web.Request) -> web.Response:
        if _is_from_elsewhere(request):
            raise web.HTTPForbidden(text="Other sites may not call this dashboard.\n")
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        try:
            viewer = authenticator.viewer(token if scheme == "Bearer" else "")
            view, status = await _answer(viewer, request, steer=steer), 200
        except TuneryError as error:
            view = {"error": str(error), "field": getattr(error, "field", "")}
            status = _status_of(error, authenticator)
            if status == 401:
                refusal = str(error) if isinstance(error, Unauthorized) else "Kubernetes rejects that token"
                view = {"error": refusal, "asksFor": authenticator.asks_for}
        return await _reply(request, json.dumps(view, separators=(",", ":")), "application/json", status)

    async def asset(request: web.Request) -> web.Response:
        path = request.match_info["path"] or "index.html"
        if path not in assets:
            raise web.HTTPNotFound
        return await _reply(request, assets[path], CONTENT_TYPES[PurePath(path).suffix])

    app = web.Application(middlewares=[check_host])
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [web.get("/api/{question}", api), web.post("/api/steer", api), web.get("/{path:.*}", asset)]
    )
    return app
