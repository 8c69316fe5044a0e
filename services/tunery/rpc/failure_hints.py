"""What to do about a refused token or a failed handshake, which gRPC words for its own developers."""

import re

import grpc

from tunery.rpc.credentials import (
    CA_VARIABLE,
    CERTIFICATE_VARIABLE,
    KEY_VARIABLE,
    TOKEN_FILE_VARIABLE,
    TOKEN_VARIABLE,
)

# The first match wins. Under TLS 1.3 a server refuses a client's certificate by hanging up, with no cause.
_HANDSHAKE_FAULTS = {
    "certificate has expired": "has a certificate that has expired; renew it",
    "CERTIFICATE_VERIFY_FAILED": f"has a certificate that is not trusted; put its authority in {CA_VARIABLE}",
    "Hostname Verification|is not in peer certificate": (
        "has a certificate for another host; call it by a name that its certificate lists"
    ),
    "WRONG_VERSION_NUMBER": f"does not speak TLS; unset {CA_VARIABLE}, or start it with --tls-cert",
    "Socket closed|reset by peer|Broken pipe|End of TCP stream|_ALERT_": (
        f"hung up while connecting; if it uses TLS, set {CA_VARIABLE}, and for mutual TLS "
        f"set {CERTIFICATE_VARIABLE} and {KEY_VARIABLE} to a certificate that it trusts"
    ),
}


def describe_failure(peer: str, code: grpc.StatusCode, details: str) -> str:
    if code is grpc.StatusCode.UNAUTHENTICATED:
        return (
            f"{peer} refused the call: {details}; set {TOKEN_FILE_VARIABLE} or {TOKEN_VARIABLE} to its token"
        )
    if code is grpc.StatusCode.UNAVAILABLE and details.startswith("failed to connect"):
        for pattern, hint in _HANDSHAKE_FAULTS.items():
            if re.search(pattern, details):
                return f"{peer} {hint}"
    return f"{peer} answered {code.name}: {details}"
