"""What a pod is given to reach the Kubernetes API, and how a cluster's certificate is verified."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tunery.errors import InvalidInput
from tunery.rpc.address import Address

if TYPE_CHECKING:
    import ssl

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def api_server_address() -> Address | None:
    """None outside a pod."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not (host and port):
        return None
    if not (port.isdecimal() and int(port) < 65536):
        raise InvalidInput(f"KUBERNETES_SERVICE_PORT: needs a port number, got {port!r}")
    # An IPv6 address comes without brackets.
    return Address(host.strip("[]"), int(port))


def verifying_context(authority: bytes | None) -> "ssl.SSLContext":
    """Trusts what Go's clients trust: the certificates in this PEM text, or with None the system's."""
    import ssl  # The early-stopping service needs it only under Katib's controller.

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority is None:
        context.load_default_certs()
    else:
        context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    # Not `create_default_context`: from Python 3.13 it refuses the CAs of older clusters, which have no key
    # identifiers. The flag lets an intermediate CA be trusted without its root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
