"""Tunery's processes beside the test kubelet. It runs on the network of the benchmark's own cluster."""

import asyncio
import json
import sqlite3
import subprocess
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cluster_scale.kubelet import Kubelet, running_kubelet
from tests.support.cluster import Cluster
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import install_crds
from tests.support.processes import TUNERY, free_port, serving
from tunery.backends.kubernetes.api.http import Api, connect
from tunery.backends.kubernetes.api.resources import EXPERIMENTS
from tunery.backends.kubernetes.operator.suggestion.pod import PORTS, SUGGESTION

SERVICE_ADDRESSES = "10.96.0.0/16"


class Operator:
    """Serves one namespace, and keeps its Lease there, as a release with `singleNamespace` does."""

    def __init__(self, folder, namespace, db_manager):
        self.namespace = namespace
        config = {
            "namespace": namespace,
            "watchNamespaces": [namespace],
            "dbManager": db_manager,
            "image": "localhost/tunery:absent",
        }
        self._config, self._log = folder / f"{namespace}.json", folder / f"{namespace}.log"
        self._config.write_text(json.dumps(config))
        self._read = 0
        self.start()

    def start(self):
        options = (f"--config={self._config}", f"--listen=127.0.0.1:{free_port()}", "--log-level=debug")
        with self._log.open("ab") as log:
            self.process = subprocess.Popen([*TUNERY, "serve", "controller", *options], stderr=log)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def new_log_records(self):
        """What it has logged since the last look. Warnings and errors are printed."""
        with self._log.open("rb") as log:
            log.seek(self._read)
            text = log.read().rpartition(b"\n")[0]
        self._read += len(text)
        assert self.process.poll() is None, f"the operator has ended: {text[-2000:].decode()}"
        entries = [json.loads(line) for line in text.splitlines() if line.startswith(b"{")]
        for entry in entries:
            if entry["level"] in ("warning", "error"):
                print(entry)
        return entries

    def calls(self):
        """Its calls to the API since the last look, as in `PATCH trials/status`."""
        return Counter(_kind_of_call(each) for each in self.new_log_records() if each["message"] == "call")


def _kind_of_call(entry):
    scoped = entry["path"].partition("/namespaces/")[2].split("/")[1:]
    resource = "/".join(scoped[::2]) or entry["path"].rpartition("/")[2]
    return f"{entry['method']} {resource}" + (f" ({entry['status']})" if entry["status"] >= 300 else "")


@dataclass
class Stage:
    api: Api
    kubelet: Kubelet
    operators: list[Operator]
    db_manager: subprocess.Popen
    database: Path

    async def submit(self, number, *, trials, parallel):
        manifest = experiment(f"search-{number}", maxTrialCount=trials, parallelTrialCount=parallel)
        manifest["metadata"]["namespace"] = self.operators[number % len(self.operators)].namespace
        await self.api.create(EXPERIMENTS, manifest)

    async def succeeded(self):
        """Waits for every experiment to end. Returns the number of trials that succeeded."""
        while True:
            statuses = [each.get("status", {}) for each in await self.api.items(EXPERIMENTS, None)]
            if all(each.get("completionTime") for each in statuses):
                return sum(each.get("trialsSucceeded", 0) for each in statuses)
            await asyncio.sleep(1)

    def points(self):
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute("SELECT count(*) FROM observation_logs").fetchone()[0]


@asynccontextmanager
async def staged(folder, shards):
    cluster = Cluster()
    install_crds(cluster)
    # With no kube-proxy, this leads every Service's address to the one suggestion service.
    subprocess.run(["ip", "route", "del", SERVICE_ADDRESSES], check=True)
    subprocess.run(["ip", "route", "add", "local", SERVICE_ADDRESSES, "dev", "lo"], check=True)
    database = folder / "points.db"
    with ExitStack() as processes:
        quiet = "--log-level=error"
        processes.enter_context(
            serving("suggestion", quiet, "--insecure", listen=f"0.0.0.0:{PORTS[SUGGESTION]}")
        )
        db_manager = processes.enter_context(serving("db-manager", quiet, f"--db=sqlite://{database}"))
        operators = []
        for shard in range(shards):
            namespace = cluster.new_namespace(f"shard-{shard}")
            operators.append(Operator(folder, namespace.name, db_manager.address))
            processes.callback(operators[-1].stop)
        async with (
            connect() as api,
            asyncio.TaskGroup() as tasks,
            running_kubelet(api, tasks, folder / "cluster" / "pki") as kubelet,
        ):
            yield Stage(api, kubelet, operators, db_manager.process, database)
