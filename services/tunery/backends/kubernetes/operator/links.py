"""How the operator, its pods and the DB manager reach each other and prove who they are."""

import functools
import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import grpc

from tunery.backends.kubernetes.api.http import AlreadyExists, Api
from tunery.backends.kubernetes.api.resources import SECRETS, Object
from tunery.backends.kubernetes.objects.naming import digest
from tunery.backends.kubernetes.objects.ports import SUGGESTION_PORTS, TLS_OFFSET
from tunery.backends.kubernetes.objects.tokens import OPERATOR, Tokens, server_subject, workload_subject
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.errors import InvalidInput
from tunery.rpc.address import Address
from tunery.rpc.certificates import KeyPair, issue
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import CA_TEXT_VARIABLE, DB_MANAGER_VARIABLE, TOKEN_VARIABLE, Credentials
from tunery.rpc.guards import token_digest

_TLS_FOLDER = "/var/run/tunery/tls"
_TLS_VOLUME = "tunery-tls"


@functools.cache
def _tokens(folder: Path | None) -> Tokens:
    return Tokens.read(folder) if folder else Tokens(secrets.token_bytes(32))


@functools.cache
def _authority(folder: Path | None) -> KeyPair:
    if folder is None:
        raise InvalidInput("tls: needs credentials, the folder that holds ca.crt and ca.key")
    try:
        return KeyPair((folder / "ca.crt").read_text(), (folder / "ca.key").read_text())
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None


class Links:
    def __init__(self, config: OperatorConfig) -> None:
        self._has_credentials = config.credentials is not None
        self._tokens = _tokens(config.credentials)
        self._authority = _authority(config.credentials) if config.tls else None
        self.db_manager = self.address(*Address.parse(config.db_manager))

    def address(self, host: str, plain_port: int) -> str:
        """Of one of our own servers."""
        return str(Address(host, plain_port + TLS_OFFSET * bool(self._authority)))

    def channel(self, address: str) -> grpc.aio.Channel:
        """To the DB manager or a suggestion pod. Another project's image is called at its plain port."""
        if address == self.db_manager:
            token = self._tokens.sign(OPERATOR)
            return open_channel(address, self._credentials(token) if self._has_credentials else None)
        host, port = Address.parse(address)
        credentials = self._credentials(self._tokens.sign(server_subject(host)))
        is_plain = port in SUGGESTION_PORTS.values()
        return open_channel(address, replace(credentials, authority=None) if is_plain else credentials)

    def to_server(self, host: str) -> Credentials:
        """For a server that is called at its pod's address, and was given `server_options` for this host."""
        return replace(self._credentials(self._tokens.sign(server_subject(host))), server_name=host)

    def server_options(self, host: str, port: int) -> list[str]:
        """For `tunery serve` in a user's pod, which the operator knows as `NAME.NAMESPACE.svc`."""
        token = self._tokens.sign(server_subject(host))
        options = [f"--listen=0.0.0.0:{port}", "--insecure", f"--operator-token-digest={token_digest(token)}"]
        if self._authority:
            options += [f"--tls-listen={self.address('0.0.0.0', port)}"]
            options += [f"--tls-cert={_TLS_FOLDER}/tls.crt", f"--tls-key={_TLS_FOLDER}/tls.key"]
        return options

    def client_variables(self, namespace: str, trial_name: str = "") -> dict[str, str]:
        """For a container that calls the DB manager. The token counts where its address says nothing."""
        if not self._has_credentials:
            return {}
        token = self._tokens.sign(workload_subject(namespace, trial_name))
        trust = {CA_TEXT_VARIABLE: self._authority.certificate} if self._authority else {}
        return {TOKEN_VARIABLE: token, DB_MANAGER_VARIABLE: self.db_manager, **trust}

    def certificate_volumes(self) -> list[Object]:
        return [{"name": _TLS_VOLUME, "secret": {"secretName": self._secret()}}] if self._authority else []

    def certificate_mounts(self) -> list[Object]:
        return [{"name": _TLS_VOLUME, "mountPath": _TLS_FOLDER, "readOnly": True}] if self._authority else []

    async def ensure_certificate(self, api: Api, namespace: str) -> None:
        """One for all of a namespace's servers. The operator may create a Secret, and not look for one."""
        if self._authority:
            pair = issue(self._authority, [f"*.{namespace}.svc"])
            labels = {"app.kubernetes.io/name": "tunery"}
            secret = {
                "metadata": {"name": self._secret(), "namespace": namespace, "labels": labels},
                "type": "kubernetes.io/tls",
                "stringData": {"tls.crt": pair.certificate, "tls.key": pair.key},
            }
            with suppress(AlreadyExists):
                await api.create(SECRETS, secret)

    def _secret(self) -> str:
        return f"tunery-tls-{digest(self._authority.certificate if self._authority else '')}"

    def _credentials(self, token: str) -> Credentials:
        return Credentials(self._authority.certificate.encode() if self._authority else None, token=token)


def sidecar_host(namespace: str, trial_name: str) -> str:
    """No Service has this name. It is what the sidecar's token and certificate are for."""
    return f"sidecar-{digest(trial_name)}.{namespace}.svc"


def as_env(variables: dict[str, str]) -> list[Object]:
    return [{"name": name, "value": value} for name, value in variables.items()]
