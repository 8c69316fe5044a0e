"""What a value in a parameter's list stands for where types count: `null`, `true`, `0.1` or `[64, 32]`."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from tunery_algorithms.text import finite_number, number_text

NULLS = ("null", "~")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_UNQUOTED_COLLECTION = re.compile(r"[\[{][\w ,.:/+~'\[\]{}-]{0,2000}")


def literal(text: str) -> Any:
    """Anything else stays text, `no` and `010` too."""
    if text in NULLS:
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _NUMBER.fullmatch(text) and (number := finite_number(text)) is not None:
        return int(text) if text.lstrip("+-").isdecimal() else number
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if _UNQUOTED_COLLECTION.fullmatch(text):
            with suppress(yaml.YAMLError, RecursionError):
                return _collection(yaml.compose(text, yaml.BaseLoader))
    return text


def _collection(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _collection(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return list(map(_collection, node.value))
    return node.value if node.style else literal(node.value)


def json_text(value: object, indent: int | None = None) -> str:
    """`json` alone would write `1e-05`, which a YAML reader takes for text."""
    return re.sub(
        r'"(?:[^"\\]|\\.)*+"|(?<![\d.])(-?[\d.]++e[-+]\d+)',
        lambda found: number_text(float(found[1])) if found[1] else found[0],
        json.dumps(value, indent=indent),
    )
