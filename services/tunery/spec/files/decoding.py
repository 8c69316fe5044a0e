"""From a file's bytes to text, in the encodings that editors and shells save."""

import codecs

from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.problems import Problem, Unreadable

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Without a mark, the zero bytes of the first characters tell, since a manifest begins in ASCII.
_BY_ZEROS = {"x000": "utf-32-le", "000x": "utf-32-be", "x0x0": "utf-16-le", "0x0x": "utf-16-be"}


def encoding_of(content: bytes) -> str:
    zeros = "".join("x" if byte else "0" for byte in content[:4])
    marked = (encoding for mark, encoding in _MARKS if content.startswith(mark))
    return next(marked, _BY_ZEROS.get(zeros, "utf-8"))


def decode(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise Unreadable(Problem(f"is larger than {MAX_BYTES >> 20} MiB, the limit for a manifest"))
    if content.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise Unreadable(Problem("is compressed: unpack it first"))
    encoding = encoding_of(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        message = (
            f"the byte 0x{content[error.start]:02X} is not valid {encoding.upper()}: save the file as UTF-8"
        )
        raise Unreadable(Problem(message, line=line)) from None
