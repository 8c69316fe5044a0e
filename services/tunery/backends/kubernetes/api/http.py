"""Calls to the Kubernetes API, with plain JSON in and out and `tunery.errors` for what goes wrong.

The official client blocks, so each watch and each followed log would need a thread of its own.
"""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from tunery.backends.kubernetes.api.credentials import Credentials, load_credentials
from tunery.backends.kubernetes.api.resources import PODS, Object, Resource, group_path
from tunery.errors import (
    Conflict,
    CredentialsRejected,
    Forbidden,
    InvalidInput,
    NotFound,
    Overloaded,
    TemporaryError,
    TuneryError,
)
from tunery.version import __version__

log = logging.getLogger(__name__)

Query = Mapping[str, str | int | None]

STRICT = {"fieldValidation": "Strict"}
"""A query with which the API refuses a field that it does not know, as it does for kubectl."""

_JSON = "application/json"
_PAGE_SIZE = 250
_CALLS_AT_ONCE = 32
_WATCH_SECONDS = 300
_RETRIES = 10
_LONGEST_PAUSE = 60
_CALL = aiohttp.ClientTimeout(total=60, sock_connect=10)


class Expired(TemporaryError):
    """The resource version is too old: list again."""

    reason = "Expired"


class AlreadyExists(Conflict):
    """The name is taken."""

    reason = "AlreadyExists"


_ERRORS: dict[int, type[TuneryError]] = {
    400: InvalidInput,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    410: Expired,
    413: InvalidInput,
    422: InvalidInput,
    429: Overloaded,
}


def _error(code: int, status: Object) -> TuneryError:
    message = status.get("message") or f"status {code}"
    if status.get("reason") == "AlreadyExists":
        return AlreadyExists(message)
    if code in _ERRORS:
        return _ERRORS[code](message)
    if code == 401:
        return CredentialsRejected("the Kubernetes API rejects our credentials")
    return TemporaryError(f"the Kubernetes API failed: {message}", reason="KubernetesUnavailable")


async def _status(response: aiohttp.ClientResponse) -> Object:
    text = await response.text(errors="replace")
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {"message": text.strip()[:300]}


def _pause(code: int, retry_after: object) -> int | None:
    """The seconds after which the server asks to be called again. A long wait is the caller's to decide."""
    seconds = str(retry_after)
    is_asked = (code == 429 or code >= 500) and seconds.isdecimal()
    return int(seconds) if is_asked and float(seconds) <= _LONGEST_PAUSE else None


def _accept(metadata_only: bool, suffix: str = "") -> str:
    return f"{_JSON};as=PartialObjectMetadata{suffix};g=meta.k8s.io;v=v1" if metadata_only else _JSON


class Api:
    """Made by `connect`. A namespace of None means all of them, or a kind that has none."""

    def __init__(self, session: aiohttp.ClientSession, credentials: Credentials) -> None:
        self.session = session
        self.credentials = credentials
        self._turns = asyncio.Semaphore(_CALLS_AT_ONCE)

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        *,
        query: Query | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        timeout: aiohttp.ClientTimeout = _CALL,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response, not yet read. The call is repeated after a 401, or as Retry-After asks."""
        may_renew, retries = True, _RETRIES
        try:
            while True:
                access = await self.credentials.access()
                async with self.session.request(
                    method,
                    self.credentials.host + path,
                    params={key: value for key, value in (query or {}).items() if value not in (None, "")},
                    data=None if body is None else json.dumps(body),
                    headers=[*access.headers, *{"Content-Type": _JSON, **(headers or {})}.items()],
                    timeout=timeout,
                    **access.options,
                ) as response:
                    log.debug("call", extra={"method": method, "path": path, "status": response.status})
                    if response.status < 300:
                        yield response
                        return
                    failure = _error(response.status, await _status(response))
                pause = _pause(response.status, response.headers.get("Retry-After"))
                if response.status == 401 and may_renew and await self.credentials.renew(access):
                    may_renew = False
                elif pause is not None and retries:
                    retries -= 1
                    await asyncio.sleep(pause)
                else:
                    raise failure
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TemporaryError(
                f"cannot reach the Kubernetes API at {self.credentials.host}: {str(error) or 'timed out'}",
                reason="KubernetesUnavailable",
            ) from None

    async def request(self, method: str, path: str, **options: Any) -> Object:
        """The reply's JSON. The options are those of `open`."""
        async with self._turns, self.open(method, path, **options) as response:
            reply: Object = json.loads(await response.read())
            return reply

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Object:
        return await self.request("GET", resource.path(namespace, name))

    async def find(self, resource: Resource, namespace: str | None, name: str) -> Object | None:
        try:
            return await self.get(resource, namespace, name)
        except NotFound:
            return None

    async def pages(
        self,
        resource: Resource,
        namespace: str | None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> AsyncIterator[Object]:
        """A list, a page at a time. Each has `items`, and the list's `metadata.resourceVersion`."""
        query: dict[str, str | int] = {"labelSelector": labels, "fieldSelector": fields, "limit": _PAGE_SIZE}
        headers = {"Accept": _accept(metadata_only, "List")}
        while True:
            page = await self.request("GET", resource.path(namespace), query=query, headers=headers)
            page["items"] = page.get("items") or []
            yield page
            query["continue"] = page["metadata"].get("continue", "")
            if not query["continue"]:
                return

    async def items(self, resource: Resource, namespace: str | None, **selection: Any) -> list[Object]:
        """All of `pages` at once."""
        return [item async for page in self.pages(resource, namespace, **selection) for item in page["items"]]

    async def watch(
        self,
        resource: Resource,
        namespace: str | None,
        version: str,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        seconds: int = _WATCH_SECONDS,
    ) -> AsyncIterator[tuple[str, Object]]:
        """ADDED, MODIFIED, DELETED and BOOKMARK events after `version`, for a while. May raise Expired."""
        query: Query = {
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
            "labelSelector": labels,
            "fieldSelector": fields,
        }
        async with self.open(
            "GET",
            resource.path(namespace),
            query=query,
            headers={"Accept": _accept(metadata_only)},
            timeout=aiohttp.ClientTimeout(total=seconds + 30, sock_connect=10),
        ) as response:
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for event in map(json.loads, lines):
                    if event["type"] == "ERROR":
                        status, code = event["object"], event["object"].get("code", 500)
                        await asyncio.sleep(
                            _pause(code, status.get("details", {}).get("retryAfterSeconds")) or 0
                        )
                        raise _error(code, status)
                    yield event["type"], event["object"]

    async def create(self, resource: Resource, body: Object, *, query: Query | None = None) -> Object:
        path = resource.path(body["metadata"].get("namespace"))
        return await self.request("POST", path, body=body, query=query)

    async def replace(self, resource: Resource, body: Object, *, subresource: str = "") -> Object:
        """Raises Conflict unless `metadata.resourceVersion` is the stored one."""
        path = resource.path(body["metadata"].get("namespace"), body["metadata"]["name"], subresource)
        return await self.request("PUT", path, body=body)

    async def patch(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        patch: Object | list[Object],
        *,
        subresource: str = "",
        query: Query | None = None,
    ) -> Object:
        """A merge patch; or, given a list, a JSON patch."""
        style = "json" if isinstance(patch, list) else "merge"
        path = resource.path(namespace, name, subresource)
        headers = {"Content-Type": f"application/{style}-patch+json"}
        return await self.request("PATCH", path, body=patch, headers=headers, query=query)

    async def delete(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        *,
        uid: str | None = None,
        propagation: str = "Background",
        grace_seconds: int | None = None,
    ) -> Object | None:
        """The object, if finalizers keep it for now. With `uid`, a namesake is left alone."""
        body = {
            "propagationPolicy": propagation,
            "preconditions": {"uid": uid},
            "gracePeriodSeconds": grace_seconds,
        }
        try:
            reply = await self.request("DELETE", resource.path(namespace, name), body=body)
        except (NotFound, Conflict):
            return None
        return reply if reply["metadata"].get("finalizers") else None

    async def log(self, namespace: str, pod: str, query: Query) -> AsyncGenerator[bytes, None]:
        """A container's log in chunks. The query is the API's: container, follow, timestamps and so on."""
        timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=_WATCH_SECONDS)
        async with self.open("GET", PODS.path(namespace, pod, "log"), query=query, timeout=timeout) as reply:
            async for chunk in reply.content.iter_any():
                yield chunk

    async def discover(self, api_version: str, kind: str) -> Resource | None:
        """The resource, if the cluster serves this kind now."""
        try:
            listed = await self.request("GET", group_path(api_version))
        except NotFound:
            return None
        names = (each["name"] for each in listed["resources"] if each["kind"] == kind)
        return next((Resource(api_version, kind, name) for name in names if "/" not in name), None)


@asynccontextmanager
async def connect(context: str | None = None) -> AsyncIterator[Api]:
    """The cluster of a kubeconfig's context, or the one that this process runs in."""
    credentials = await load_credentials(context)
    # No limit on connections: each watch and each followed log holds one for as long as it lasts.
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),  # The dashboard's viewers share the session.
        headers={"User-Agent": f"tunery/{__version__}"},
    ) as session:
        yield Api(session, credentials)
