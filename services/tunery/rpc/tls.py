"""A server's TLS, which reloads renewed files without a restart."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from tunery.errors import InvalidInput
from tunery.rpc.secret_files import read_authority, read_identity

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerTls:
    certificate: Path
    key: Path
    client_authority: Path | None = None
    """If given, every client must show a certificate that this authority signed."""

    def credentials(self) -> grpc.ServerCredentials:
        """Raises InvalidInput if the files are unusable now. Later faults keep the last good ones in use."""
        seen = self._versions()

        def renewed() -> Any:
            nonlocal seen
            if (versions := self._versions()) == seen:
                return None
            seen = versions
            try:
                configuration = self._load()
            except InvalidInput as error:
                log.warning("keeping the previous certificate", extra={"cause": str(error)})
                return None
            log.info("certificate reloaded")
            return configuration

        # gRPC calls `renewed` before each handshake; None keeps what it has.
        return grpc.dynamic_ssl_server_credentials(
            self._load(), renewed, require_client_authentication=self.client_authority is not None
        )

    def _load(self) -> grpc.ServerCertificateConfiguration:
        identity = read_identity(self.certificate, "--tls-cert", self.key, "--tls-key")
        roots = read_authority(self.client_authority, "--tls-client-ca") if self.client_authority else None
        return grpc.ssl_server_certificate_configuration([identity], roots)

    def _versions(self) -> list[tuple[int, int, int]]:
        try:
            files = [path.stat() for path in (self.certificate, self.key, self.client_authority) if path]
        except OSError:
            return []
        return [(file.st_ino, file.st_mtime_ns, file.st_size) for file in files]
