"""Fuzzes kubeconfigs: python fuzz/kubeconfig.py -max_total_time=60

Any file is read or refused in words, and saving tokens in it changes nothing else. Nothing is connected to.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tunery"]):
    from tunery.backends.kubernetes.api.auth.kubeconfig import Kubeconfig
    from tunery.backends.kubernetes.api.auth.write_back import save_provider_config
    from tunery.errors import InvalidInput

VALID = b"""\
contexts: [{name: it, context: {cluster: it, user: it, namespace: team}}]
clusters: [{name: it, cluster: {server: "https://[::1]:6443", certificate-authority-data: YQ==}}]
users:
- name: it
  user:
    tokenFile: a/b
    as: bob
    as-user-extra: {a: [b]}
    exec: {apiVersion: v1, command: ./c, args: [a], env: [{name: a, value: b}]}
    auth-provider:
      name: oidc
      config:
        id-token: old
        client-id: "1e3"
"""
PIECES = [b"null", b"[]", b"{}", b"1", b"true", b"&a ", b"*a", b"<<: ", b"!!binary ", b"2030-13-01", b'"\\0"']
FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name, "config")


def check(data):
    text = bytearray(VALID)
    for where, length, what in zip(data[::3], data[1::3], data[2::3], strict=False):
        start = where * 2 + length % 2
        text[start : start + length // 32] = PIECES[what % len(PIECES)] if what > 160 else bytes([what])
    FILE.write_bytes(text)
    try:
        before = Kubeconfig([FILE]).context("it")
    except InvalidInput:
        return
    if before.user_name != "it":
        return
    try:
        save_provider_config(FILE, "it", {"id-token": "new"})
    except LookupError:
        assert FILE.read_bytes() == text
        return
    after = Kubeconfig([FILE]).context("it")
    assert after.cluster == before.cluster
    assert after.user.auth_provider.config == before.user.auth_provider.config | {"id-token": "new"}


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
