"""The entries of a kubeconfig, with the fields that say how to connect. Other fields are ignored."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from tunery.rpc.address import Address


def _beside_the_kubeconfig(path: str, info: ValidationInfo) -> str:
    return str(info.context / path) if info.context else path


def _command(command: str, info: ValidationInfo) -> str:
    """A bare name is looked up on PATH."""
    return _beside_the_kubeconfig(command, info) if "/" in command else command


def _decode(text: object) -> object:
    try:
        return base64.b64decode("".join(text.split()), validate=True) if isinstance(text, str) else text
    except ValueError:
        raise ValueError("needs base64 text") from None


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        # The value is left out, since a URL may hold a password.
        raise ValueError("needs an https:// or http:// URL, such as https://example.org:6443")
    return url.rstrip("/")


def _header_value(text: str) -> str:
    if not text.strip().isprintable():
        raise ValueError("needs one line of printable text")
    return text.strip()


File = Annotated[str, AfterValidator(_beside_the_kubeconfig)]
Data = Annotated[bytes, BeforeValidator(_decode)]
Url = Annotated[str, AfterValidator(_web_address)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]


class Entry(BaseModel):
    """Validated with the kubeconfig's folder as the context."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        frozen=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_fields(cls, fields: object) -> object:
        """Go's tools write null or "" for a field that is not set."""
        if isinstance(fields, dict):
            return {key: value for key, value in fields.items() if value not in (None, "")}
        return fields

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"  # The fields hold secrets.


class Extension(Entry):
    name: str = ""
    extension: Any = None


class Cluster(Entry):
    server: Url
    certificate_authority: File = ""
    certificate_authority_data: Data = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: Url = ""
    disable_compression: bool = False
    extensions: list[Extension] = []

    @property
    def is_secure(self) -> bool:
        return urlsplit(self.server).scheme == "https"

    @property
    def may_get_credentials(self) -> bool:
        """Plain HTTP would show them to the network, unless it stays on this machine."""
        is_local = Address(urlsplit(self.server).hostname or "", 0).is_loopback and not self.proxy_url
        return self.is_secure or is_local


class Variable(Entry):
    name: str
    value: str = ""


class Exec(Entry):
    model_config = ConfigDict(alias_generator=to_camel)

    api_version: str
    command: Annotated[str, AfterValidator(_command)]
    args: list[str] = []
    env: list[Variable] = []
    install_hint: str = ""
    interactive_mode: Literal["Never", "IfAvailable", "Always"] = "IfAvailable"
    provide_cluster_info: bool = False


class AuthProvider(Entry):
    name: str = ""
    config: dict[str, Any] = {}


class User(Entry):
    token: HeaderValue = ""
    token_file: File = Field("", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: File = ""
    client_certificate_data: Data = b""
    client_key: File = ""
    client_key_data: Data = b""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: HeaderValue = Field("", alias="as")
    as_uid: HeaderValue = ""
    as_groups: list[HeaderValue] = []
    as_user_extra: dict[str, list[HeaderValue]] = {}

    @model_validator(mode="after")
    def _impersonates_a_user(self) -> "User":
        if (self.as_uid or self.as_groups or self.as_user_extra) and not self.as_user:
            raise ValueError("as-uid, as-groups and as-user-extra need `as`, the user to act as")
        return self


class ContextEntry(Entry):
    cluster: str
    user: str = ""
    namespace: str = "default"


@dataclass(frozen=True)
class Context:
    """A context with the entries that it names."""

    cluster: Cluster
    user: User
    namespace: str
    name: str = ""
    """Empty for a pod's service account."""
    user_name: str = ""
    user_file: Path | None = None
    """The kubeconfig that holds the user."""
