"""What `tunery serve controller` says when it cannot start."""

import json
import os

import pytest

from tests.support.processes import free_port, tunery
from tunery.backends.kubernetes.operator.config import load_config
from tunery.errors import InvalidInput

GOOD = "{namespace: home, dbManager: 'db:6789', image: tunery}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD.replace("image", "imag"), "image: Field required; imag: Extra inputs"),
        (GOOD.replace(":6789", ""), "dbManager: 'db' is not an address"),
        ("{", "is not valid YAML"),
    ],
)
def test_a_wrong_configuration_names_the_key(tmp_path, text, words):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InvalidInput, match=words):
        load_config(tmp_path / "config.yaml")


def serve(folder, kubeconfig):
    (folder / "config.yaml").write_text(GOOD)
    (folder / "kubeconfig").write_text(kubeconfig)
    environment = {"KUBECONFIG": str(folder / "kubeconfig"), "PATH": os.environ["PATH"]}
    return tunery("serve", "controller", "--config", folder / "config.yaml", env=environment)


def test_a_broken_kubeconfig_is_refused_without_quoting_it(tmp_path):
    done = serve(tmp_path, "users: [{token: hush-hush")
    assert (done.returncode, "not a valid kubeconfig" in done.stderr, "hush" in done.stderr) == (
        2,
        True,
        False,
    )


def test_an_api_server_that_is_unavailable_is_named(tmp_path):
    server = f"http://127.0.0.1:{free_port()}"
    kubeconfig = {
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "current-context": "c",
    }
    done = serve(tmp_path, json.dumps(kubeconfig))
    assert done.returncode == 1
    assert f"cannot reach the Kubernetes API at {server}" in done.stderr
