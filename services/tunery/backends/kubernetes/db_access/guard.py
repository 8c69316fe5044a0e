"""What each caller may ask of the DB manager."""

from typing import Any

from tunery.backends.kubernetes.db_access.callers import Callers
from tunery.backends.kubernetes.db_access.owners import TrialOwners
from tunery.errors import Forbidden
from tunery.rpc.guards import Context, bearer_token, is_encrypted, is_port_forward

_READS = frozenset(("GetObservationLog", "ReadPoints", "ReadFirstPage", "SummarizePoints", "SampleCurve"))
_STREAM_WRITES = frozenset(("OpenStream", "AppendPoints", "AppendColumns"))
_REPORT = "ReportObservationLog"
_NO_TRIAL = "(a copy)"
"""Kubernetes allows no such name, so nobody can report under it."""


class NamespaceGuard:
    """A method that is not named here, such as a deletion, is for the operator alone."""

    def __init__(self, callers: Callers, owners: TrialOwners, *, needs_tls: bool = False) -> None:
        self._callers = callers
        self._owners = owners
        self._needs_tls = needs_tls

    async def __call__(self, path: str, request: Any, context: Context) -> None:
        peer = context.peer()
        if self._needs_tls and not (is_encrypted(context) or is_port_forward(peer)):
            raise Forbidden("this DB manager takes calls over TLS only: see the chart's tls.allowPlainText")
        token = bearer_token(context.invocation_metadata())
        caller = await self._callers.identify(peer, token)
        if caller.may_do_all:
            return
        method = path.rpartition("/")[2]
        if method in _READS:
            trial, action, is_allowed = request.trial_name, "read the points of", True
        elif method == _REPORT or method in _STREAM_WRITES:
            trial = request.trial_name if method == _REPORT else request.stream.trial_name
            action, is_allowed = "report for", trial == caller.trial
        else:
            raise Forbidden(f"{caller.description} may not call {method}, which is for the operator alone")
        if not (is_allowed and caller.namespace and await self._owners.in_namespace(caller.namespace, trial)):
            if method in _READS and self._owners.has_namesake_in(caller.namespace or "", trial):
                # A copy has no points. Refusing would stop its experiment's early stopping for good.
                request.trial_name = _NO_TRIAL
                return
            self._callers.forget(peer, token)
            # The same words whether or not another namespace has that trial.
            raise Forbidden(
                f"{caller.description} may not {action} the trial {trial[:80]!r}: a pod reads only the "
                "trials of its own namespace, and reports only for the trial that it runs"
            )
