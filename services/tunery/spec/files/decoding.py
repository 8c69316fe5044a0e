"""From a file's bytes to text, in the encodings that editors and shells save."""

import json

from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.problems import Problem, Unreadable


def decode(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise Unreadable(Problem(f"is larger than {MAX_BYTES >> 20} MiB, the limit for a manifest"))
    if content.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise Unreadable(Problem("is compressed: unpack it first"))
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        # The error's own bytes: they may lack the byte-order mark.
        before, byte = error.object[: error.start], error.object[error.start]
        message = f"the byte 0x{byte:02X} is not valid {error.encoding.upper()}: save the file as UTF-8"
        raise Unreadable(Problem(message, line=before.decode(encoding, "replace").count("\n") + 1)) from None
