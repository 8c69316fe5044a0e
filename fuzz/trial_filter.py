"""Fuzzes the filters of `tunery trials`: python -m fuzz.trial_filter -max_total_time=300

Any text must keep some of the trials, or be refused.
"""

import sys

import atheris

with atheris.instrument_imports(include=["tunery.results"]):
    from tests.results.test_query import found
    from tunery.errors import InvalidInput


def check(content):
    name = ("", "lr", "opt", "loss", "state")[len(content) % 5]
    try:
        kept = found(filters=[name + content.decode(errors="replace")])
    except InvalidInput:
        return
    assert kept == sorted(set(kept))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
