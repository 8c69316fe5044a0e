"""Fuzzes conditions: python fuzz/gjson.py -max_total_time=60

Any text is refused as a path, or else can be followed through any document.
"""

import sys

import atheris

with atheris.instrument_imports(include=["tunery"]):
    from tunery.spec.template import gjson

CONDITIONS = [{"type": "Complete", "status": "True", "n": 10**400}, {"type": None, "n": True}, [1.5], "text"]
DOCUMENTS = [{"status": {"conditions": CONDITIONS, "phase": "Done", "n": 1}}, CONDITIONS, None, 1]
PIECES = ["status", "conditions", "type", "n", "0", ".", "|", "#", "#(", ")", ")#", "[", "]", ",", "@this"]
PIECES += ["@values", "@reverse", "==", "!=", "<", ">=", "%", '"', '"Complete"', "true", "1e9999", "\\", "*"]


def check(data):
    path = "".join(PIECES[byte % len(PIECES)] if byte > 127 else chr(byte) for byte in data)
    try:
        gjson.check(path)
    except gjson.InvalidPath:
        return
    for document in DOCUMENTS:
        assert gjson.matches(path, document) in (True, False)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
