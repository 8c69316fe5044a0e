"""The image holds all that any command needs, though most is imported only on use."""

import pytest

from tests.support.cluster import TUNERY_IMAGE

IMPORT_EVERYTHING = """
import importlib, os, pkgutil
import tunery, tunery_algorithms
for package in (tunery, tunery_algorithms):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        # Each callback imports its framework.
        if not module.name.endswith("__main__") and not module.name.startswith("tunery.callbacks."):
            importlib.import_module(module.name)
import cmaes, hyperopt, optuna, skopt
print("user", os.getuid())
"""


@pytest.mark.node
def test_every_module_imports_and_not_as_root(namespace):
    command = ("--command", "--", "python", "-c", IMPORT_EVERYTHING)
    namespace.kubectl("run", "imports", f"--image={TUNERY_IMAGE}", "--restart=Never", *command)
    namespace.wait(
        lambda: namespace.get("pod", "imports")["status"]["phase"] in ("Succeeded", "Failed"), "its end"
    )
    assert namespace.kubectl("logs", "imports").stdout.endswith("user 65532\n")
