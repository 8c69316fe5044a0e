"""TLS settings from the fields of a kubeconfig."""

import ssl
import tempfile
from pathlib import Path

from tunery.backends.kubernetes.api.auth.entries import Cluster
from tunery.errors import InvalidInput
from tunery.in_cluster import verifying_context


def data_or_file(data: bytes, file: str, field: str) -> bytes | None:
    """The content of `FIELD-data`, or else of the file that `FIELD` names."""
    try:
        return data or (Path(file).read_bytes() if file else None)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{field}: cannot read {file}: {getattr(error, 'strerror', error)}") from None


def cluster_authority(cluster: Cluster) -> bytes | None:
    return data_or_file(
        cluster.certificate_authority_data, cluster.certificate_authority, "certificate-authority"
    )


def trusting(authority: bytes | None, field: str) -> ssl.SSLContext:
    try:
        return verifying_context(authority)
    except (ssl.SSLError, ValueError):
        raise InvalidInput(f"{field}: needs one or more certificates in PEM") from None


def cluster_context(cluster: Cluster, key_pair: bytes) -> ssl.SSLContext:
    if cluster.insecure_skip_tls_verify:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    else:
        context = trusting(cluster_authority(cluster), "certificate-authority")
    if key_pair:
        # Python reads a key only from a file. This one is private, and gone when the block ends.
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(key_pair)
            try:
                context.load_cert_chain(file.name)
            except OSError:
                raise InvalidInput(
                    "client-certificate and client-key: need a certificate and its own key, both in PEM"
                ) from None
    return context
