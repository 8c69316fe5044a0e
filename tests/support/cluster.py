"""The cluster that KUBECONFIG names, through kubectl and helm."""

import json
import os
import re
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.outside import program
from tests.support.waiting import wait_until

OURS = "tunery/made-by-tests"
"""The label of each namespace and cluster-wide object that the tests made, and so may change or delete."""

PATIENCE = 300


def image(name):
    """The full name of an image that tests/cluster/images/build or the test cluster makes."""
    return f"{os.environ.get('TUNERY_TEST_REGISTRY', 'localhost')}/{name}"


TUNERY_IMAGE = image("tunery:test")
BUSYBOX_IMAGE = image("busybox:1")
PYTHON_IMAGE = image("python:3.11")


def is_ours(found):
    return OURS in found["metadata"].get("labels", {})


def condition(found, condition_type):
    """The object's condition of this type, if it is true."""
    conditions = (found or {}).get("status", {}).get("conditions", [])
    return next((c for c in conditions if c["type"] == condition_type and c["status"] == "True"), None)


def run(name, *arguments, documents=(), check=True):
    text = "\n---\n".join(each if isinstance(each, str) else json.dumps(each) for each in documents)
    done = subprocess.run([program(name), *map(str, arguments)], input=text, capture_output=True, text=True)
    assert not (check and done.returncode), f"{name} {' '.join(map(str, arguments))}\n{done.stderr}"
    return done


def helm(*arguments, **options):
    return run("helm", *arguments, **options)


class Scope:
    """kubectl, for one namespace or for the cluster. A document is a dict, or YAML text."""

    flags = ()

    def kubectl(self, *arguments, **options):
        return run("kubectl", *self.flags, *arguments, **options)

    def apply(self, *documents):
        self.kubectl("apply", "--filename=-", documents=documents)

    def refusal(self, *documents):
        """What `kubectl apply` says of documents that it must refuse."""
        done = self.kubectl("apply", "--filename=-", documents=documents, check=False)
        assert done.returncode, f"it was accepted: {done.stdout}"
        return done.stderr

    def get(self, kind, name):
        """None if there is none."""
        return json.loads(self.kubectl("get", kind, name, "--ignore-not-found", "-o=json").stdout or "null")

    def items(self, kind, selector="", *flags):
        return json.loads(self.kubectl("get", kind, f"--selector={selector}", "-o=json", *flags).stdout)[
            "items"
        ]

    def patch(self, kind, name, patch, *flags, **options):
        style = "json" if isinstance(patch, list) else "merge"
        return self.kubectl(
            "patch", kind, name, f"--type={style}", "-p", json.dumps(patch), *flags, **options
        )

    def set_status(self, kind, name, status):
        self.patch(kind, name, {"status": status}, "--subresource=status")

    def delete(self, kind, *arguments):
        """Returns once it is gone."""
        self.kubectl("delete", kind, *arguments, "--ignore-not-found", f"--timeout={PATIENCE}s")

    def wait(self, check, what, timeout=PATIENCE):
        """The check's first true value. Each look starts a process, so it looks only twice a second."""
        return wait_until(lambda: check() or time.sleep(0.5), what, timeout)

    def wait_for(self, kind, name, condition_type):
        """The object, once it has this condition."""

        def reached():
            found = self.get(kind, name)
            return condition(found, condition_type) and found

        return self.wait(reached, f"{kind}/{name} to be {condition_type}")


class Namespace(Scope):
    def __init__(self, name):
        self.name = name
        self.flags = (f"--namespace={name}",)

    def trials(self, experiment):
        return self.items("trials", f"katib.kubeflow.org/experiment={experiment}")

    def finished(self, experiment, outcome="Succeeded"):
        """The experiment, once it has ended; which it must with this outcome."""

        def ended():
            found = self.get("experiment", experiment)
            return (condition(found, "Succeeded") or condition(found, "Failed")) and found

        found = self.wait(ended, f"the experiment {experiment} to end")
        assert condition(found, outcome), found["status"]
        return found

    @contextmanager
    def port_forward(self, target, port):
        """A loopback address that leads to this port of `pod/NAME`, `service/NAME` or the like."""
        command = [program("kubectl"), *self.flags, "port-forward", "--address=127.0.0.1", target, f":{port}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())
                assert address, f"kubectl cannot forward to {target}"
                yield address[0]
            finally:
                process.kill()

    def describe(self):
        """What a failed test's reader wants to know."""
        views = (("experiments,trials,pods", "-o=wide"), ("events", "--field-selector=type=Warning"))
        return "\n".join(self.kubectl("get", *view, check=False).stdout for view in views)


class Cluster(Scope):
    def __init__(self):
        nodes = self.items("nodes")
        self.has_node = any(node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes)

    def own(self, *documents):
        """Apply cluster-wide objects, given as dicts, unless someone else's has the same name."""
        for document in documents:
            kind, name = document["kind"], document["metadata"]["name"]
            found = self.get(kind, name)
            assert not found or is_ours(found), f"the {kind} {name} is not the tests' to change"
            document["metadata"].setdefault("labels", {})[OURS] = "true"
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", documents=documents)

    def new_namespace(self, name=None, labels=None):
        name = name or f"test-{uuid.uuid4().hex[:8]}"
        self.own(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}}
        )
        namespace = Namespace(name)
        self.wait(lambda: namespace.get("serviceaccount", "default"), "the namespace's service account")
        return namespace

    @contextmanager
    def namespace(self, name=None, labels=None):
        """A new namespace for the length of the block. Its removal is not waited for."""
        namespace = self.new_namespace(name, labels)
        try:
            yield namespace
        finally:
            self.kubectl("delete", "namespace", namespace.name, "--wait=false", "--ignore-not-found")

    def provide_volume(self, namespace, claim):
        """Have a volume ready for this claim, where no storage class makes one."""
        default = "storageclass.kubernetes.io/is-default-class"
        if any(default in each["metadata"].get("annotations", {}) for each in self.items("storageclasses")):
            return
        name = f"{namespace.name}-{claim}"
        if self.get("persistentvolume", name):
            return
        # The test cluster's node sees this machine's files.
        folder = Path(tempfile.mkdtemp(prefix="tunery-volume-"))
        folder.chmod(0o777)
        any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
        spec = {
            "capacity": {"storage": "100Gi"},
            "accessModes": ["ReadWriteOnce", "ReadWriteMany"],
            "claimRef": {"namespace": namespace.name, "name": claim},
            "local": {"path": str(folder)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [any_node]}},
        }
        self.own({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
