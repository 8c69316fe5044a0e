"""Answers the calls of `Remote` until its input ends."""

import importlib
import os
import pickle
import sys
from importlib.metadata import version

from benchmarks.search_quality.peers import VERSIONS


def make(peer, parameters, seed, options):
    if (found := version(peer.package)) != VERSIONS[peer.package]:
        sys.exit(f"{sys.prefix} has {peer.package} {found}; install {VERSIONS[peer.package]}")
    module, name = peer.target.split(":")
    kind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return kind(parameters, seed, **peer.options, **options)


def main():
    # Whatever a library prints must not mix with the replies.
    with os.fdopen(os.dup(1), "wb", buffering=0) as replies:
        os.dup2(2, 1)
        while sys.stdin.buffer.peek(1):
            call, *arguments = pickle.load(sys.stdin.buffer)
            if call == "make":
                optimizer = make(*arguments)
            replies.write(pickle.dumps(None if call == "make" else getattr(optimizer, call)(*arguments)))


main()
