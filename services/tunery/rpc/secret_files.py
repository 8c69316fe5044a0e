"""Tokens, keys and certificates, read and checked before gRPC sees them: it reports no cause of its own.

`source` is the option or variable that gave the value. No message holds a file's content.
"""

import json
import ssl
from collections.abc import Mapping
from pathlib import Path

from tunery.errors import InvalidInput

# gRPC refuses a call whose metadata passes 8 KiB.
_MAX_TOKEN_LENGTH = 4096


def _read(path: Path, source: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        # A value that is no file may be the secret itself, given by mistake, so only a likely path is shown.
        shown = path if path.suffix[1:].isalpha() and path.parent.is_dir() else "the file"
        raise InvalidInput(f"{source}: cannot read {shown}: {(error.strerror or '').lower()}") from None


def read_token(path: Path | None, source: str, environment: Mapping[str, str], variable: str) -> str | None:
    """The token in the file or in the variable. An empty one is an error, lest it turn the check off."""
    if path is not None and variable in environment:
        raise InvalidInput(f"{source} and {variable} are both set: keep one")
    if path is not None:
        content = _read(path, source)
        token = content.decode(json.detect_encoding(content), "replace").strip()
    elif variable in environment:
        token, source = environment[variable].strip(), variable
    else:
        return None
    if not token:
        raise InvalidInput(f"{source}: the token is empty; make one with `openssl rand -hex 32`")
    if len(token) > _MAX_TOKEN_LENGTH or not all("!" <= character <= "~" for character in token):
        raise InvalidInput(
            f"{source}: a token is one word of at most {_MAX_TOKEN_LENGTH} printable ASCII characters"
        )
    return token


def read_authority(path: Path, source: str) -> bytes:
    """One or more certificates, as PEM."""
    pem = _read(path, source)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise InvalidInput(f"{source}: {path} holds no PEM certificate") from None
    return pem


def read_identity(
    certificate: Path, certificate_source: str, key: Path, key_source: str
) -> tuple[bytes, bytes]:
    """The private key and the certificate chain, in gRPC's order."""
    pair = _read(key, key_source), read_authority(certificate, certificate_source)

    def refuse_password() -> str:
        raise InvalidInput(f"{key_source}: {key} is encrypted; give the key without a passphrase")

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, refuse_password)
    except OSError:
        raise InvalidInput(f"{key_source}: {key} is not the PEM private key of {certificate}") from None
    return pair
