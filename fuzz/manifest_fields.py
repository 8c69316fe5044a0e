"""Fuzzes what follows the YAML parser: python fuzz/manifest_fields.py -max_total_time=300

Most changes to bytes only break the syntax. This changes the fields of valid manifests instead.
"""

import json
import sys
from pathlib import Path

import atheris
import yaml
from manifest import check

ROOT = Path(__file__).resolve().parents[1]
FILES = sorted([*ROOT.glob("examples/*/*.yaml"), *ROOT.glob("tests/spec/manifests/*.yaml")])
SEEDS = [json.dumps(list(yaml.safe_load_all(file.read_text()))) for file in FILES]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    10**30,
    "",
    " ",
    "1,5",
    "-c",
    "sh",
    "&&",
    [],
    {},
    [None],
    [[]],
    [{}],
]
ODD_VALUES += ["${trialParameters.lr}", "${trialSpec.Name}", "${trialSpec.Labels[team]}", "Job", "[1, 2]"]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def check_changed(data):
    source = atheris.FuzzedDataProvider(data)
    documents = json.loads(source.PickValueInList(SEEDS))
    for _ in range(source.ConsumeIntInRange(1, 4)):
        if not (found := list(places(documents))):
            break
        (holder, key), (other, other_key) = source.PickValueInList(found), source.PickValueInList(found)
        borrowed = json.loads(json.dumps(other[other_key]))
        match source.ConsumeIntInRange(0, 5):
            case 0:
                del holder[key]
            case 1:
                holder[key] = borrowed
            case 2:
                holder[key] = source.ConsumeUnicode(24)
            case 3 if isinstance(holder, dict):
                holder[str(other_key)] = borrowed
            case 4 if isinstance(holder, dict):
                holder[key[:-1] + source.ConsumeUnicode(1)] = holder.pop(key)
            case _:
                holder[key] = json.loads(json.dumps(source.PickValueInList(ODD_VALUES)))
    text = json.dumps(documents)
    try:
        check(text.encode())
    except Exception as error:
        error.add_note(text)
        raise


if __name__ == "__main__":
    atheris.Setup(sys.argv, check_changed)
    atheris.Fuzz()
