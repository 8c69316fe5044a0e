"""The one base server and the one way to open a channel."""

import os
from collections.abc import Mapping

# gRPC reads these once, as it starts. Its fork handlers print to standard error whenever a process is started
# while a channel is open, and Tunery never uses gRPC in a forked child.
GRPC_DEFAULTS = {
    name: value
    for name, value in {"GRPC_ENABLE_FORK_SUPPORT": "0", "GRPC_VERBOSITY": "NONE"}.items()
    if name not in os.environ
}
"""Those that were set here, and not by the user."""
os.environ.update(GRPC_DEFAULTS)


def without_grpc_defaults(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if GRPC_DEFAULTS.get(name) != value}
