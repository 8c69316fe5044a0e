"""The one base server and the one way to open a channel."""

import os

# gRPC reads these once, on import. Its fork handlers print to standard error whenever a process is started
# while a channel is open, and Tunery never uses gRPC in a forked child.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
