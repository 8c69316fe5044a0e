"""Runs a credential plugin, such as those of EKS, GKE and AKS, and reads its ExecCredential."""

import asyncio
import base64
import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import AwareDatetime, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from tunery.backends.kubernetes.api.auth.entries import Cluster, Entry, Exec, HeaderValue
from tunery.backends.kubernetes.api.auth.identity import Identity, login_failed
from tunery.backends.kubernetes.api.auth.kubeconfig import describe
from tunery.backends.kubernetes.api.auth.tls import cluster_authority
from tunery.errors import InvalidInput

_EXTENSION = "client.authentication.k8s.io/exec"


class _Status(Entry):
    model_config = ConfigDict(alias_generator=to_camel)

    token: HeaderValue = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: AwareDatetime | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> "_Status":
        if bool(self.client_certificate_data) != bool(self.client_key_data):
            raise ValueError("needs both clientCertificateData and clientKeyData, or neither")
        if not (self.token or self.client_key_data):
            raise ValueError("needs a token or a client certificate")
        return self


class _ExecCredential(Entry):
    model_config = ConfigDict(alias_generator=to_camel)

    api_version: str
    kind: Literal["ExecCredential"]
    status: _Status


async def log_in(plugin: Exec, cluster: Cluster) -> Identity:
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise InvalidInput(
            f"the credential plugin {plugin.command} has `interactiveMode: Always`, but standard input is "
            "not a terminal: run this in one"
        )
    spec: dict[str, object] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = {"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}
    variables = {each.name: each.value for each in plugin.env}
    variables["KUBERNETES_EXEC_INFO"] = json.dumps(request, default=str)
    output = await run([plugin.command, *plugin.args], variables, interactive, plugin.install_hint)
    return _identity(plugin, output)


async def run(
    command: Sequence[str], variables: Mapping[str, str], interactive: bool, install_hint: str
) -> bytes:
    """The program's output. It writes to our standard error, so that the user sees its prompts at once."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            env={**os.environ, **variables},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except (OSError, ValueError) as error:
        hint = install_hint.strip() or "Install it, or correct the user in the kubeconfig"
        cause = getattr(error, "strerror", error)
        raise InvalidInput(f"cannot run the credential plugin {command[0]}: {cause}. {hint}") from None
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise login_failed(
            f"the credential plugin {command[0]} failed with exit code {process.returncode}: "
            "see what it wrote to standard error"
        )
    return output


def _cluster_info(cluster: Cluster) -> dict[str, object]:
    fields = cluster.model_dump(
        by_alias=True,
        exclude_defaults=True,
        include={"server", "tls_server_name", "insecure_skip_tls_verify", "proxy_url", "disable_compression"},
    )
    if authority := cluster_authority(cluster):
        fields["certificate-authority-data"] = base64.b64encode(authority).decode()
    fields["config"] = next((each.extension for each in cluster.extensions if each.name == _EXTENSION), None)
    return fields


def _identity(plugin: Exec, output: bytes) -> Identity:
    try:
        reply = _ExecCredential.model_validate_json(output)
    except ValidationError as error:
        raise login_failed(
            f"the credential plugin {plugin.command} did not print an ExecCredential: {describe(error)}"
        ) from None
    if reply.api_version != plugin.api_version:
        raise InvalidInput(
            f"the credential plugin {plugin.command} answered in {reply.api_version}, but the kubeconfig's "
            f"exec.apiVersion is {plugin.api_version}: update one of them"
        )
    status = reply.status
    return Identity(
        status.token and f"Bearer {status.token}",
        f"{status.client_certificate_data}\n{status.client_key_data}".strip().encode(),
        status.expiration_timestamp.timestamp() if status.expiration_timestamp else math.inf,
    )
