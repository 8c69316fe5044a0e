"""Who is calling. Katib's clients and collectors send no token, so a call is traced to its pod."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import COMPONENT_LABEL, PODS, TRIAL_LABEL, Object, label
from tunery.backends.kubernetes.objects.tokens import OPERATOR, Tokens
from tunery.errors import TemporaryError, TuneryError
from tunery.rpc.guards import is_port_forward, peer_host

# An address passes to another pod within seconds, but a connection stays with the pod that made it.
_ADDRESS_SECONDS = 2.0
_CONNECTION_SECONDS = 300.0
# The kubelet publishes a pod's address some time after its containers have started.
_PAUSES = (0.25, 0.5, 1.0, 2.0, 2.0, 4.0)
_KEPT = 50_000
_KATIBS_OWN = ("controller", "ui")

K = TypeVar("K")
V = TypeVar("V")


class Caller(NamedTuple):
    description: str
    namespace: str | None = None
    """Whose points it may read."""
    trial: str = ""
    """For which it may report."""
    may_do_all: bool = False


_FORWARDED = Caller("a port-forward", may_do_all=True)
_OPERATOR = Caller("the operator", may_do_all=True)


class _Sighting(NamedTuple):
    time: float
    pod: tuple[str, str] | None
    caller: Caller | None


class Callers:
    def __init__(self, api: Api, tokens: Tokens, home: str, namespaces: Sequence[str]) -> None:
        """`home` is the install's own namespace. With no `namespaces`, pods are looked for in all."""
        self._api = api
        self._tokens = tokens
        self._home = home
        self._scopes = list(dict.fromkeys([*namespaces, home])) if namespaces else [""]
        self._by_connection: OrderedDict[tuple[str, str | None], tuple[float, Caller]] = OrderedDict()
        self._by_address: OrderedDict[str, _Sighting] = OrderedDict()
        self._looking: dict[str, asyncio.Task[Caller | None]] = {}

    async def identify(self, peer: str, token: str | None) -> Caller:
        known = self._by_connection.get((peer, token))
        if known and time.monotonic() < known[0]:
            return known[1]
        try:
            caller = await self._identify(peer, token)
        except TuneryError as error:
            if not known:
                raise TemporaryError(f"the DB manager cannot tell who is calling: {error}") from None
            caller = known[1]
        if caller.namespace or caller.may_do_all:
            _keep(self._by_connection, (peer, token), (time.monotonic() + _CONNECTION_SECONDS, caller))
        return caller

    def forget(self, peer: str, token: str | None) -> None:
        """A new pod can be taken for the last one at its address, and must not stay refused for that."""
        self._by_connection.pop((peer, token), None)

    async def _identify(self, peer: str, token: str | None) -> Caller:
        subject = self._tokens.subject(token or "") or ""
        if subject == OPERATOR:
            return _OPERATOR
        if is_port_forward(peer):
            return _FORWARDED
        address = peer_host(peer)
        # The pod goes first. Viewers can read a trial's token, and must not use it from their own pods.
        if caller := await self._pod_at(address):
            return caller
        kind, _, scope = subject.partition("/")
        if kind == "workload":
            namespace, _, trial = scope.partition("/")
            return Caller(f"a workload in {namespace}", namespace, trial)
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            if caller := await self._pod_at(address):
                return caller
        return Caller(f"{address}, which is not the address of a pod that this install serves,")

    async def _pod_at(self, address: str) -> Caller | None:
        seen = self._by_address.get(address)
        if seen and time.monotonic() - seen.time < (_ADDRESS_SECONDS if seen.pod else _PAUSES[0]):
            return seen.caller
        if address not in self._looking:
            task = self._looking[address] = asyncio.create_task(
                self._look(address, seen.pod if seen else None)
            )
            task.add_done_callback(lambda _: self._looking.pop(address))
        return await asyncio.shield(self._looking[address])

    async def _look(self, address: str, last: tuple[str, str] | None) -> Caller | None:
        # Reading one pod is cheap. For a search by address, the API server goes through them all.
        pods = [pod] if last and (pod := await self._api.find(PODS, *last)) and _has(pod, address) else []
        for scope in self._scopes if not pods else ():
            found = await self._api.items(PODS, scope, fields=f"status.podIP={address}")
            pods += [pod for pod in found if _has(pod, address)]
        # One that is being deleted may have given its address up already.
        pod = max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"], default=None)
        caller = self._caller(pod) if pod else None
        name = (pod["metadata"]["namespace"], pod["metadata"]["name"]) if pod else None
        _keep(self._by_address, address, _Sighting(time.monotonic(), name, caller))
        return caller

    def _caller(self, pod: Object) -> Caller | None:
        namespace = pod["metadata"]["namespace"]
        description = f"pod {namespace}/{pod['metadata']['name']}"
        if namespace == self._home and label(pod, "app.kubernetes.io/component") == "db-manager":
            return None  # A mesh's proxy in this very pod passes everyone's calls on.
        # Whoever can create a pod in that namespace can mount the signing key too.
        if namespace == self._home and label(pod, COMPONENT_LABEL) in _KATIBS_OWN and not _trial_of(pod):
            return Caller(description, may_do_all=True)
        return Caller(description, namespace, _trial_of(pod))


def _has(pod: Object, address: str) -> bool:
    """Pods on their node's network share its address."""
    status = pod.get("status", {})
    is_alive = status.get("phase") not in ("Succeeded", "Failed")
    return is_alive and status.get("podIP") == address and not pod["spec"].get("hostNetwork")


def _trial_of(pod: Object) -> str:
    """A pod that another operator made gets the label only once ours has seen it."""
    variables = (each for container in pod["spec"]["containers"] for each in container.get("env", ()))
    named = (each.get("value", "") for each in variables if each["name"] == "KATIB_TRIAL_NAME")
    return label(pod, TRIAL_LABEL) or next(named, "")


def _keep(cache: OrderedDict[K, V], key: K, value: V) -> None:
    cache.pop(key, None)
    cache[key] = value
    if len(cache) > _KEPT:
        cache.popitem(last=False)
