"""The Suggestion object. Katib's clients read it; the operator only keeps it up to date."""

import logging
from collections.abc import Sequence

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import SUGGESTIONS, Object
from tunery.backends.kubernetes.objects.naming import service_metadata
from tunery.backends.kubernetes.objects.pods import condition, pick
from tunery.controller.backend import WaitReason
from tunery.errors import TuneryError
from tunery.spec.model.experiment import Experiment
from tunery.timestamps import now_text

log = logging.getLogger(__name__)

_RUNNING = WaitReason("SuggestionRunning", "the suggestion service is running")
_STATUS = ("conditions", "suggestionCount", "startTime", "completionTime")


class SuggestionObjects:
    def __init__(self, api: Api, namespaces: Sequence[str]) -> None:
        self._api = api
        self.informer = Informer(api, SUGGESTIONS, namespaces, trim=_trim)

    async def running(self, experiment: Experiment, wait_reason: WaitReason | None) -> None:
        ready = WaitReason("DeploymentReady", "the suggestion pod is ready")
        states = [
            ("DeploymentReady", not wait_reason, wait_reason or ready),
            ("Running", not wait_reason, wait_reason or _RUNNING),
        ]
        await self._show(experiment, states)

    async def ended(self, experiment: Experiment) -> None:
        found = self.informer.get(experiment.metadata.namespace or "", experiment.metadata.name)
        if found and not (condition(found, "Succeeded") or condition(found, "Failed")):
            over = WaitReason("SuggestionSucceeded", "the experiment has ended")
            await self._show(
                experiment,
                [("DeploymentReady", False, over), ("Running", False, over), ("Succeeded", True, over)],
            )

    async def _show(self, experiment: Experiment, states: list[tuple[str, bool, WaitReason]]) -> None:
        try:
            await self._write(
                experiment, [("Created", True, WaitReason("SuggestionCreated", "it is recorded")), *states]
            )
        except TuneryError as error:
            log.info(
                "a Suggestion is out of date", extra={"object": experiment.metadata.name, "cause": str(error)}
            )

    async def _write(self, experiment: Experiment, states: list[tuple[str, bool, WaitReason]]) -> None:
        namespace, name = experiment.metadata.namespace or "", experiment.metadata.name
        count = experiment.status.suggestion_count
        found = self.informer.get(namespace, name)
        if found is None:
            spec = pick(experiment.spec.to_dict(), ("algorithm", "earlyStopping", "resumePolicy"))
            body = {
                "apiVersion": SUGGESTIONS.api_version,
                "kind": SUGGESTIONS.kind,
                "spec": spec | {"requests": count},
            }
            found = await self._api.create(
                SUGGESTIONS, body | {"metadata": service_metadata(experiment) | {"name": name}}
            )
            self.informer.wrote(found)
        elif found["spec"].get("requests") != count:
            self.informer.wrote(
                await self._api.patch(SUGGESTIONS, namespace, name, {"spec": {"requests": count}})
            )

        was, now = found.get("status") or {}, now_text()
        status = {
            "conditions": [_condition(found, *state, now) for state in states],
            "suggestionCount": count,
            "startTime": was.get("startTime", now),
            "completionTime": now if states[-1][0] == "Succeeded" else None,
        }
        if overlay(status) != was:
            patch = {"status": status}
            self.informer.wrote(
                await self._api.patch(SUGGESTIONS, namespace, name, patch, subresource="status")
            )


def _condition(found: Object, condition_type: str, holds: bool, why: WaitReason, now: str) -> Object:
    stated = {"type": condition_type, "status": str(holds), "reason": why.reason, "message": why.message}
    old = condition(found, condition_type, str(holds)) or {}
    if stated.items() <= old.items():
        return old
    return stated | {"lastUpdateTime": now, "lastTransitionTime": old.get("lastTransitionTime", now)}


def _trim(found: Object) -> Object:
    """One that Katib left lists every suggestion ever made."""
    return {
        "spec": pick(found.get("spec") or {}, ("requests",)),
        "status": pick(found.get("status") or {}, _STATUS),
    }
