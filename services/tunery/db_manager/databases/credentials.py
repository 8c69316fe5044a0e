"""The password and the certificates. They are read for each connection, so that rotated ones are used."""

import json
import os
import ssl
from pathlib import Path

from tunery.db_manager.databases.interface import BadFile
from tunery.db_manager.url import DatabaseUrl


def read_password(url: DatabaseUrl) -> bytes:
    if "password_file" not in url.options:
        return os.fsencode(url.password)
    content = _read(url, "password_file")
    try:
        # To MySQL a password is any bytes, so those that are not UTF-8 are passed on as they are.
        password = content.decode(json.detect_encoding(content), "surrogateescape")
        # Editors and `echo` end the line. Any other white space belongs to the password.
        return password.removesuffix("\n").removesuffix("\r").encode(errors="surrogateescape")
    except UnicodeError:
        message = f"the database's password_file {url.options['password_file']} is not text: save it as UTF-8"
        raise BadFile(message, reason="DatabaseUnusable") from None


def tls_context(url: DatabaseUrl) -> ssl.SSLContext | None:
    """The modes mean what they do to libpq, but `verify-*` with no sslrootcert trusts the system's CAs."""
    if url.ssl_mode == "disable":
        return None
    authority, certificate = url.options.get("sslrootcert"), url.options.get("sslcert")
    for option in url.options.keys() & {"sslrootcert", "sslcert", "sslkey"}:
        _read(url, option)  # The ssl module does not say which file it missed.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = url.ssl_mode == "verify-full"
    expected = f"sslrootcert {authority} is not a PEM certificate"
    try:
        if authority:
            context.load_verify_locations(authority)
        elif url.ssl_mode.startswith("verify"):
            context.load_default_certs()
        else:
            context.verify_mode = ssl.CERT_NONE
        expected = f"sslcert {certificate} and sslkey are not a PEM certificate and its unencrypted key"
        if certificate:
            # With no password given, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(certificate, url.options.get("sslkey"), password="")
    except OSError:
        raise BadFile(f"the database's {expected}", reason="DatabaseUnusable") from None
    return context


def _read(url: DatabaseUrl, option: str) -> bytes:
    path = url.options[option]
    try:
        return Path(path).read_bytes()
    except OSError as error:
        message = f"cannot read the database's {option} {path}: {error.strerror}"
        raise BadFile(message, reason="DatabaseUnusable") from None
