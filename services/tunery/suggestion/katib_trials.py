"""Under Katib's controller, the early-stopping service itself marks a Trial as stopped."""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tunery.errors import Conflict, InvalidInput, NotFound, Refused, TemporaryError
from tunery.in_cluster import SERVICE_ACCOUNT, api_server_address, verifying_context
from tunery.rpc.address import Address
from tunery.spec.model.status import OUTCOMES
from tunery.timestamps import format_time, now

_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_TRIES = 5
_TIMEOUT = 10.0


@dataclass(frozen=True)
class KatibTrials:
    """The Trials in this pod's namespace, reached with its service account."""

    api_server: Address | None
    service_account: Path = SERVICE_ACCOUNT

    @classmethod
    def from_environment(cls) -> "KatibTrials":
        return cls(api_server_address())

    def mark_stopped_early(self, name: str) -> None:
        """Append EarlyStopped to the Trial's conditions, unless it has ended already."""
        if not _NAME.fullmatch(name):
            raise InvalidInput(f"trial_name: needs the name of a Trial, got {name[:60]!r}")
        for tries_left in reversed(range(_TRIES)):
            trial = self._call("GET", name)
            conditions = trial.get("status", {}).get("conditions") or []
            if any(each.get("type") in OUTCOMES and each.get("status") == "True" for each in conditions):
                return
            time = format_time(now().replace(microsecond=0))
            stopped = {
                "type": "EarlyStopped",
                "status": "True",
                "reason": "TrialEarlyStopped",
                "message": "The trial was stopped because it matched its early-stopping rules",
                "lastUpdateTime": time,
                "lastTransitionTime": time,
            }
            # A patch replaces the whole list, so the version guards what Katib's controller adds meanwhile.
            version = {"resourceVersion": trial["metadata"]["resourceVersion"]}
            try:
                self._call(
                    "PATCH", name, {"metadata": version, "status": {"conditions": [*conditions, stopped]}}
                )
            except Conflict:
                if not tries_left:
                    raise
            else:
                return

    def _call(self, method: str, name: str, patch: object = None) -> Any:
        # Not the Kubernetes client, whose import takes a third of the 100 MiB that Katib allows us.
        import http.client

        files = [self.service_account / each for each in ("token", "namespace", "ca.crt")]
        if self.api_server is None or not all(each.is_file() for each in files):
            raise Refused(
                "SetTrialStatus changes a Trial through the Kubernetes API, so it works only in a pod with "
                "a service account's token. Tunery's own controller stops trials without this call"
            )
        token, namespace = (each.read_text().strip() for each in files[:2])
        path = f"/apis/kubeflow.org/v1beta1/namespaces/{namespace}/trials/{name}{'/status' if patch else ''}"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"}
        try:
            context = verifying_context(files[2].read_bytes())
            connection = http.client.HTTPSConnection(*self.api_server, timeout=_TIMEOUT, context=context)
            with closing(connection):
                connection.request(method, path, json.dumps(patch) if patch else None, headers)
                response = connection.getresponse()
                if response.status == 200:
                    return json.load(response)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise TemporaryError(f"cannot reach the Kubernetes API at {self.api_server}: {error}") from error
        raise _error(response.status, f"Trial {namespace}/{name}")


def _error(status: int, trial: str) -> Exception:
    if status == 404:
        return NotFound(f"there is no {trial}")
    if status == 409:
        return Conflict(f"{trial} keeps changing; try again")
    if status == 403:
        return Refused(
            f"this pod's service account may not change {trial}: let it get trials and patch trials/status"
        )
    return TemporaryError(f"the Kubernetes API answered {status} for {trial}")
