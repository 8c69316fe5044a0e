"""The operator as a process outside the cluster. Its pods never start, so it needs no node."""

import json
import subprocess
from contextlib import contextmanager

from tests.support.cluster import TUNERY_IMAGE
from tests.support.processes import TUNERY, free_port

KINDS = [{"group": "batch", "kind": "Job"}, {"group": "kubeflow.org", "kind": "PyTorchJob"}]


@contextmanager
def operator(folder, home, watched):
    config = {
        "namespace": home.name,
        "watchNamespaces": [watched.name],
        "dbManager": f"127.0.0.1:{free_port()}",
        "image": f"{TUNERY_IMAGE}-absent",
        "workloadKinds": KINDS,
        "purgePatienceSeconds": 0,
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    command = [*TUNERY, "serve", "controller", f"--config={folder}/config.yaml", f"--listen={address}"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            process.address, process.log = address, (folder / "log").read_text
            yield process
        finally:
            process.terminate()
    assert "Traceback" not in process.log()
