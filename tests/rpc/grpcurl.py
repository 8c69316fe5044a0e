"""The real grpcurl, which knows a service only through reflection."""

import subprocess

from tests.support.outside import program
from tests.support.waiting import PATIENCE


def grpcurl(*arguments):
    command = [program("grpcurl"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
