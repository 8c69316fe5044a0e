"""Environments for child processes. This module does not load gRPC."""

from collections.abc import Mapping

_SERVER_PREFIX = "TUNERY_SERVER_"
_CLIENT_PREFIX = "TUNERY_CLIENT_"


def without_server_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """For a private service: it gets no TLS, no token and no further ports from its parent."""
    return {name: value for name, value in environment.items() if not name.startswith(_SERVER_PREFIX)}


def without_client_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process that calls private services only, which speak plain text."""
    return {name: value for name, value in environment.items() if not name.startswith(_CLIENT_PREFIX)}
