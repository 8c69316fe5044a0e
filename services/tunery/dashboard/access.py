"""Who gets an answer: the names that the server goes by, and the tokens that it takes."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from tunery.backends.client import ExperimentClient
from tunery.dashboard.queries import DashboardQueries, TrialUpdatesCache
from tunery.dashboard.steering.controls import Controls
from tunery.errors import InvalidInput, PermanentError
from tunery.rpc.address import Address, split_host_and_port

_MAX_VIEWERS = 256


class Unauthorized(PermanentError):
    """The token is missing or wrong."""

    reason = "Unauthorized"


class Hosts:
    """A web page can point a name of its own at this server and read from it, so we answer only to ours."""

    def __init__(self, listen: Address, more: Iterable[str]) -> None:
        self._any_address = not listen.is_loopback
        self._names = {"localhost", listen.host.lower()}
        if self._any_address:
            self._names.add(socket.gethostname().lower())
        for name in more:
            if not (host := _host_in(name)):
                raise InvalidInput(f"--allow-host: {name!r} is not a host name, such as tunery.example.com")
            self._names.add(host)

    def allow(self, header: str) -> bool:
        host = _host_in(header)
        try:
            return host in self._names or ipaddress.ip_address(host).is_loopback or self._any_address
        except ValueError:
            return False


def _host_in(text: str) -> str:
    """Of HOST or HOST:PORT; empty if it is neither."""
    try:
        return split_host_and_port(text)[0]
    except ValueError:
        return ""


class Viewer(NamedTuple):
    queries: DashboardQueries
    controls: Controls


class Authenticator(Protocol):
    asks_for: str
    """What the sign-in form asks for: `token` or `kubernetes`."""

    def viewer(self, token: str) -> Viewer:
        """Raises Unauthorized, here or when a query is run."""


class TokenAuthenticator:
    """Everyone who gets in has the rights of the user who runs the server."""

    asks_for = "token"

    def __init__(self, client: ExperimentClient, *tokens: str) -> None:
        self._viewer = Viewer(DashboardQueries(client, TrialUpdatesCache()), Controls(client))
        self._digests = [_digest(token) for token in tokens]

    def viewer(self, token: str) -> Viewer:
        if not any(hmac.compare_digest(_digest(token), known) for known in self._digests):
            raise Unauthorized("that is not this dashboard's token" if token else "a token is needed")
        return self._viewer


class ClusterAuthenticator:
    """Each viewer's token goes to the Kubernetes API with every call, and the API decides."""

    asks_for = "kubernetes"

    def __init__(self, client_for: Callable[[str], ExperimentClient]) -> None:
        self._client_for = client_for
        self._updates_cache = TrialUpdatesCache()
        self._viewers: dict[str, Viewer] = {}

    def viewer(self, token: str) -> Viewer:
        if not token or not all("!" <= character <= "~" for character in token):
            raise Unauthorized("that is not a Kubernetes token" if token else "a token is needed")
        key = _digest(token)
        if (viewer := self._viewers.pop(key, None)) is None:
            client = self._client_for(token)
            viewer = Viewer(DashboardQueries(client, self._updates_cache, key), Controls(client))
        self._viewers[key] = viewer
        if len(self._viewers) > _MAX_VIEWERS:
            del self._viewers[next(iter(self._viewers))]
        return viewer


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="backslashreplace")).hexdigest()
