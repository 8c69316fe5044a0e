"""What a client shows to a secured service, and whom it trusts."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.rpc.secret_files import read_authority, read_identity, read_token

log = logging.getLogger(__name__)

CA_VARIABLE = "TUNERY_CLIENT_TLS_CA"
CA_TEXT_VARIABLE = "TUNERY_CLIENT_TLS_CA_PEM"
"""The authority itself, for a pod that can be given variables but no file."""
CERTIFICATE_VARIABLE = "TUNERY_CLIENT_TLS_CERT"
KEY_VARIABLE = "TUNERY_CLIENT_TLS_KEY"
TOKEN_VARIABLE = "TUNERY_CLIENT_TOKEN"
TOKEN_FILE_VARIABLE = "TUNERY_CLIENT_TOKEN_FILE"
DB_MANAGER_VARIABLE = "TUNERY_CLIENT_DB_MANAGER"


@dataclass(frozen=True)
class Credentials:
    """PEM contents, not paths. With an authority the channel uses TLS, and without one plain text."""

    authority: bytes | None = field(default=None, repr=False)
    key: bytes | None = field(default=None, repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    server_name: str | None = None
    """What the server's certificate must name, if not the host that is called."""

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Credentials":
        ca_file, certificate_file, key_file, token_file = (
            Path(environment[name]) if environment.get(name) else None
            for name in (CA_VARIABLE, CERTIFICATE_VARIABLE, KEY_VARIABLE, TOKEN_FILE_VARIABLE)
        )
        key = certificate = None
        if certificate_file or key_file:
            if not (certificate_file and key_file and ca_file):
                raise InvalidInput(
                    f"mutual TLS needs all of {CERTIFICATE_VARIABLE}, {KEY_VARIABLE} and {CA_VARIABLE}"
                )
            key, certificate = read_identity(certificate_file, CERTIFICATE_VARIABLE, key_file, KEY_VARIABLE)
        authority = environment.get(CA_TEXT_VARIABLE, "").encode() or None
        return cls(
            authority=read_authority(ca_file, CA_VARIABLE) if ca_file else authority,
            key=key,
            certificate=certificate,
            token=read_token(token_file, TOKEN_FILE_VARIABLE, environment, TOKEN_VARIABLE),
        )

    @classmethod
    def for_given_address(cls, address: str, environment: Mapping[str, str] = os.environ) -> "Credentials":
        """For a DB manager whose address someone else chose, as in a request or in a Trial's annotation."""
        credentials = cls.from_environment(environment)
        if credentials.token and address.lower() != environment.get(DB_MANAGER_VARIABLE, "").lower():
            log.warning(
                "the token is not sent to %s, since %s does not name it", address, DB_MANAGER_VARIABLE
            )
            return replace(credentials, token=None)
        return credentials


PLAIN = Credentials()
"""No TLS and no token, whatever the environment says."""
