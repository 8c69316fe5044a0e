"""A kubelet that runs nothing. It marks pods as running and finished, and serves the logs it is given."""

import asyncio
import ssl
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import PODS, TRIAL_LABEL, Resource, label
from tunery.errors import NotFound
from tunery.spec.model.trial import EXPERIMENT_LABEL
from tunery.timestamps import now, now_text

NODES = Resource("v1", "Node", "nodes")
NODE, ADDRESS, PORT = "testcluster", "127.0.0.1", 10250


class Container:
    """The one container of a running pod."""

    def __init__(self, pod):
        self.pod = pod
        self.experiment = label(pod, EXPERIMENT_LABEL)
        self.started_at = now_text()
        self.has_ended = False
        self.followed = asyncio.Event()
        self._writes = []
        self._has_changes = asyncio.Event()

    def write(self, line, times=1):
        self._writes.append((now().strftime("%Y-%m-%dT%H:%M:%S.%f000Z"), line, times))
        self._has_changes.set()

    def end(self):
        self.has_ended = True
        self._has_changes.set()

    async def log(self, since, follow):
        sent = 0
        while True:
            self._has_changes.clear()
            while sent < len(self._writes):
                stamp, line, times = self._writes[sent]
                sent += 1
                if stamp >= since.removesuffix("Z"):
                    yield f"{stamp} {line}\n".encode() * times
            if self.has_ended or not follow:
                return
            self.followed.set()
            await self._has_changes.wait()


class Kubelet:
    def __init__(self, api, tasks):
        self._api = api
        self._tasks = tasks
        self._containers = {}
        self.pods = Informer(api, PODS, [], self._changed, fields=f"spec.nodeName={NODE}")
        self.trials = asyncio.Queue()
        """Each trial's container, once it runs."""

    def _changed(self, before, after):
        metadata = (after or before)["metadata"]
        key = metadata["namespace"], metadata["name"]
        if after is None:
            self._containers.pop(key).end()
        elif before is None:
            container = self._containers[key] = Container(after)
            self._tasks.create_task(self._start(container))
        elif metadata.get("deletionGracePeriodSeconds"):
            self._tasks.create_task(self._api.delete(PODS, *key, grace_seconds=0))

    async def _start(self, container):
        await self._report(container, "Running", {"running": {"startedAt": container.started_at}})
        if label(container.pod, TRIAL_LABEL):
            self.trials.put_nowait(container)

    async def finish(self, container):
        container.end()
        times = {"startedAt": container.started_at, "finishedAt": now_text()}
        await self._report(container, "Succeeded", {"terminated": {"exitCode": 0} | times})

    async def _report(self, container, phase, state):
        metadata, (spec,) = container.pod["metadata"], container.pod["spec"]["containers"]
        ready = phase == "Running"
        status = {
            "phase": phase,
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": now_text()}],
            "containerStatuses": [
                {
                    "name": spec["name"],
                    "image": spec["image"],
                    "containerID": f"test://{metadata['uid']}",
                    "ready": ready,
                    "state": state,
                }
            ],
        }
        with suppress(NotFound):
            await self._api.patch(
                PODS, metadata["namespace"], metadata["name"], {"status": status}, subresource="status"
            )

    async def serve_log(self, request):
        container = self._containers[request.match_info["namespace"], request.match_info["pod"]]
        response = web.StreamResponse()
        with suppress(ConnectionError):
            await response.prepare(request)
            async for chunk in container.log(request.query.get("sinceTime", ""), "follow" in request.query):
                await response.write(chunk)
        return response


@asynccontextmanager
async def running_kubelet(api, tasks, pki):
    """The API server fetches logs from it, as from a real one."""
    kubelet = Kubelet(api, tasks)
    application = web.Application()
    application.router.add_get("/containerLogs/{namespace}/{pod}/{container}", kubelet.serve_log)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pki / "server.crt", pki / "server.key")
    await web.TCPSite(runner, ADDRESS, PORT, ssl_context=tls).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": ADDRESS}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
    }
    await api.patch(NODES, None, NODE, {"status": status}, subresource="status")
    watching = tasks.create_task(kubelet.pods.run())
    try:
        yield kubelet
    finally:
        watching.cancel()
        await runner.cleanup()
