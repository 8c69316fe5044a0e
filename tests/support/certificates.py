"""A throwaway certificate authority, for tests of TLS."""

import ipaddress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID


@dataclass(frozen=True)
class Identity:
    """A certificate and its private key, as PEM files."""

    certificate: Path
    key: Path


class Authority:
    """Writes its own certificate, and those that it issues, into the folder."""

    def __init__(self, folder, name="ca", *, key_identifiers=True):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._name = name
        self._key_identifiers = key_identifiers
        self._key = ec.generate_private_key(ec.SECP256R1())
        # Python 3.13 and later refuse an authority that does not state what its key is for.
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        extensions = [(x509.BasicConstraints(ca=True, path_length=0), True), (usage, True)]
        self.certificate = self._sign(name, name, self._key, extensions, days=2)

    def server(self, *hosts, name="server", days=2):
        """For these host names and IP addresses; by default loopback. With days < 0, it has expired."""
        hosts = hosts or ("localhost", "127.0.0.1")
        names = x509.SubjectAlternativeName([_alternative_name(host) for host in hosts])
        return self._issue(name, hosts[0], ExtendedKeyUsageOID.SERVER_AUTH, [(names, False)], days)

    def client(self, name="client", *, days=2):
        """`name` is the common name, which PostgreSQL compares with the user's."""
        return self._issue(name, name, ExtendedKeyUsageOID.CLIENT_AUTH, [], days)

    def _issue(self, stem, common_name, purpose, extensions, days):
        stem = f"{self._name}-{stem}"
        key = ec.generate_private_key(ec.SECP256R1())
        key_file = self._folder / f"{stem}.key"
        key_file.touch(mode=0o600)  # PostgreSQL refuses a key that others can read.
        key_file.write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        extensions = [*extensions, (x509.ExtendedKeyUsage([purpose]), False)]
        return Identity(self._sign(stem, common_name, key, extensions, days), key_file)

    def _sign(self, stem, common_name, key, extensions, days):
        end = datetime.now(UTC) + timedelta(days=days)
        builder = (
            x509.CertificateBuilder()
            .subject_name(_distinguished_name(common_name))
            .issuer_name(_distinguished_name(self._name))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(end - timedelta(days=abs(days) + 1))
            .not_valid_after(end)
        )
        if self._key_identifiers:
            extensions = [
                (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
                (x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False),
                *extensions,
            ]
        for extension, critical in extensions:
            builder = builder.add_extension(extension, critical)
        path = self._folder / f"{stem}.crt"
        path.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
        return path


def _distinguished_name(common_name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _alternative_name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
