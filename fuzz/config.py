"""Fuzzes the copying of a configuration: python fuzz/config.py -max_total_time=300 CORPUS_FOLDER

The first line is a listed value, and the rest a file. A file that is accepted must take that value at any of
its places, and still be a file that is accepted, with the value there.
"""

import sys

import atheris

with atheris.instrument_imports(include=["tunery"]):
    from tunery.errors import InvalidInput
    from tunery.spec.model.literals import json_text, literal
    from tunery.spec.template.config_tree import ConfigTree


def check(content):
    listed, _, text = content.decode(errors="ignore").partition("\n")
    value = literal(listed)
    json_text(value)
    for is_json in (False, True):
        try:
            config = ConfigTree(text, is_json=is_json)
        except InvalidInput:
            continue
        route = list(config.values)[len(content) % len(config.values)]
        config.set(route, value)
        copy = ConfigTree(config.text(), is_json=is_json)
        assert route in copy.values
        assert not isinstance(value, str) or copy.text_at(route) == (value, True)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
