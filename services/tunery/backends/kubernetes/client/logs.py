"""A trial's output, from the log of its primary container."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp

from tunery.backends.kubernetes.api.http import Api, Query
from tunery.backends.kubernetes.api.resources import PODS, TRIAL_LABEL
from tunery.backends.kubernetes.client.lookup import named_trial
from tunery.backends.kubernetes.objects.pods import Pod, trim_pod
from tunery.backends.kubernetes.objects.primary_pod import choose, primary_container
from tunery.errors import NotFound, TemporaryError
from tunery.spec.model.trial import Trial

_POLL_SECONDS = 0.5
_SHORT_LINE_BYTES = 8
# A trial may print nothing for hours.
_PATIENT = aiohttp.ClientTimeout(sock_connect=10)


KeptOutput = Callable[[Trial], Awaitable[bytes | None]]


async def read_log(
    api: Api, namespace: str, trial_name: str, kept: KeptOutput, *, follow: bool
) -> AsyncIterator[bytes]:
    """With `follow`, it waits for the container to start, and goes on with each one that replaces it."""
    shown: set[str] = set()
    while True:
        trial = await named_trial(api, namespace, trial_name)
        pod = await _primary_pod(api, namespace, trial)
        if pod and (run := _latest_run(trial, pod)) and run not in shown:
            shown.add(run)
            query = {"container": primary_container(trial, pod), "follow": "true" if follow else None}
            path = PODS.path(namespace, pod.name, "log")
            async with api.open("GET", path, query=query, timeout=_PATIENT) as reply:
                async for chunk in reply.content.iter_any():
                    yield chunk
        if trial.status.outcome or not follow:
            break
        await asyncio.sleep(_POLL_SECONDS)
    if shown:
        return
    if not trial.status.outcome:
        raise TemporaryError(f"{trial_name} has not started yet; `tunery logs --follow` waits for it")
    yield await _after_its_pod(trial, kept)


async def read_log_tail(api: Api, namespace: str, trial_name: str, kept: KeptOutput, size: int) -> bytes:
    trial, tail = await named_trial(api, namespace, trial_name), b""
    pod = await _primary_pod(api, namespace, trial)
    if pod and _latest_run(trial, pod):
        query: Query = {"container": primary_container(trial, pod), "tailLines": size // _SHORT_LINE_BYTES}
        async for chunk in api.log(namespace, pod.name, query):
            tail = (tail + chunk)[-size:]
    elif trial.status.outcome:
        tail = (await _after_its_pod(trial, kept))[-size:]
    return tail


async def _after_its_pod(trial: Trial, kept: KeptOutput) -> bytes:
    if (output := await kept(trial)) is None:
        raise NotFound(f"{trial.name} has ended, and its pod went before its last output could be kept")
    return output


async def _primary_pod(api: Api, namespace: str, trial: Trial) -> Pod | None:
    pods = [
        Pod(trim_pod(each)) for each in await api.items(PODS, namespace, labels=f"{TRIAL_LABEL}={trial.name}")
    ]
    record = choose(trial, pods, None)
    return next((pod for pod in pods if record and pod.uid == record.uid), None)


def _latest_run(trial: Trial, pod: Pod) -> str:
    """The id of the primary container; empty until it has started."""
    return str(pod.status_of(primary_container(trial, pod)).get("containerID", ""))
