"""One script that uses Tunery and one of Kubeflow's packages. `make test-beside-kubeflow` runs it.

usage: beside_kubeflow.py PACKAGE
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tunery


class ApiServer(BaseHTTPRequestHandler):
    """Keeps what is created, and lists nothing."""

    def do_GET(self):
        self.answer(200, {"kind": "List", "metadata": {"resourceVersion": "1"}, "items": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.created.append(body)
        self.answer(201, body)

    def answer(self, status, body):
        self.send_response(status if self.headers["Authorization"] == "Bearer mine" else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def cluster():
    """Yields the objects that are created, and sets KUBECONFIG."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ApiServer) as server:
        server.created = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        kubeconfig = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it", "namespace": "team"}}],
            "clusters": [{"name": "it", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "it", "user": {"token": "mine"}}],
        }
        Path("kubeconfig").write_text(json.dumps(kubeconfig))
        os.environ["KUBECONFIG"] = os.path.abspath("kubeconfig")
        yield server.created
        server.shutdown()


def use_kfp(_created):
    import yaml
    from kfp import compiler, dsl

    @dsl.container_component
    def search(trials: str):
        return dsl.ContainerSpec(image="tunery", command=["tunery", "run", "experiment.yaml"], args=[trials])

    @dsl.pipeline
    def tuning(trials: str = "4"):
        search(trials=trials)

    compiler.Compiler().compile(tuning, "pipeline.yaml")
    assert list(yaml.safe_load(Path("pipeline.yaml").read_text())["root"]["dag"]["tasks"]) == ["search"]


def use_kubeflow(_created):
    from kubeflow.optimizer import OptimizerClient
    from kubeflow.trainer import KubernetesBackendConfig, TrainerClient

    config = KubernetesBackendConfig(config_file=os.environ["KUBECONFIG"])
    assert TrainerClient(config).list_jobs() == []
    assert OptimizerClient(config).list_jobs() == []


def use_kubeflow_training(created):
    from kubeflow.training import TrainingClient

    client = TrainingClient(config_file=os.environ["KUBECONFIG"], namespace="team")
    client.create_job(name="train", base_image="trainer", num_workers=2)
    assert created[-1]["kind"] == "PyTorchJob"


def objective(parameters):
    print(f"loss={parameters['x']}")


def use_kubeflow_katib(created):
    import grpc
    from kubeflow import katib

    from tunery_proto import api_pb2, api_pb2_grpc

    client = katib.KatibClient(config_file=os.environ["KUBECONFIG"], namespace="team")
    space = {"x": katib.search.double(min=0, max=1)}
    client.tune("theirs", objective=objective, parameters=space, objective_metric_name="loss")
    assert created[-1]["spec"]["objective"]["objectiveMetricName"] == "loss"

    # Both sets of stubs define api.v1.beta1. A point is written with ours, and read with Katib's.
    serve = ["serve", "db-manager", "--db", f"sqlite://{Path.cwd()}/points.db", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        [sys.executable, "-m", "tunery", *serve, "--supervised", "--log-level", "warning"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as manager:
        address = manager.stdout.readline().strip()
        point = {"time_stamp": "2030-01-31T12:00:00Z", "metric": {"name": "loss", "value": "0.5"}}
        request = api_pb2.ReportObservationLogRequest(
            trial_name="t", observation_log={"metric_logs": [point]}
        )
        with grpc.insecure_channel(address) as channel:
            api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(request, 60, wait_for_ready=True)
        (read,) = client.get_trial_metrics("t", db_manager_address=address)
        assert read.metric.value == "0.5"

    # This process imported Katib's stubs first. The other order must work too.
    subprocess.run([sys.executable, "-c", "import tunery_proto.api_pb2, kubeflow.katib"], check=True)


def train(x):
    tunery.report(loss=(x - 0.3) ** 2)


def use_tunery():
    result = tunery.tune(train, {"x": tunery.uniform(0, 1)}, minimize="loss", max_trials=3, name="ours")
    assert len(result.trials) == 3
    assert result.best.metrics["loss"] == min((each.params["x"] - 0.3) ** 2 for each in result.trials)
    assert tunery.Client(kube=True).experiments() == []


if __name__ == "__main__":
    (package,) = sys.argv[1:]
    use_package = globals()[f"use_{package.replace('-', '_')}"]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), cluster() as created:
        os.environ["TUNERY_HOME"] = os.path.join(folder, "home")
        use_package(created)
        use_tunery()
    print(f"Tunery and {package} work in one environment, and in one process.")
