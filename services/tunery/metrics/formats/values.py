"""Metric values, as programs print them."""

import re

MAX_VALUE_BYTES = 60_000
"""Under the 65,535 bytes that the table's TEXT column holds in MySQL."""
SEPARATORS = "=:\uff1a"
"""One of them stands between a name and its value. The last is the full-width colon."""
BARS = "|\u2502\u2503\u2551\u2506"
"""They part the cells of a table."""
EMPTY_CELLS = frozenset(["", "-", "--", "\u2013", "\u2014", "na", "n/a", "none", "null", "no log"])
"""What tables and CSV files show, in lower case, where nothing was measured."""


class Unreadable(ValueError):
    """There is a value, but any reading of it would be a guess. The message completes "the value ..."."""

    def __init__(self, why: str, *, is_number: bool = True) -> None:
        super().__init__(why)
        self.is_number = is_number


# A comma counts as a thousands separator only where it cannot be a decimal one.
_NUMBER = re.compile(
    r"""(?P<sign>[-+\u2212]?)
    (?: (?P<special>(?i:nan|inf(?:inity)?))(?!\w)
      | (?=\.?[0-9])
        (?P<whole> [1-9][0-9]{0,2} (?: (?:,[0-9]{3})++(?=\.[0-9]) | (?:,[0-9]{3}){2,}+
                                     | (?:[_'\u2019\u00a0\u2009\u202f][0-9]{3})++ ) (?![0-9])
                 | [0-9]*+ )
        (?:\.(?P<fraction>[0-9]*+))?
        (?P<exponent>[eE][-+\u2212]?[0-9]++)?
    )""",
    re.VERBOSE,
)
# Most numbers are spelled as they are stored, and have nothing after them that needs a closer look.
PLAIN_NUMBER = re.compile(
    r"-?+(?:0|[1-9][0-9]{0,20}+)(?:\.[0-9]{1,30}+)?+(?:e-[0-9]{1,3}+)?+(?=$|[\]}]|, | - | \w+=)"
)
_UNITS = (
    r"(?:[nu\u00b5\u03bcm]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?|h|hrs?|hours?|[kKMGT]i?[Bb]|bytes)"
)
# After a space, a word may as well begin the next metric, as in `min loss: 0.2` or `it/s 30`.
_UNIT = re.compile(
    rf"""(?: {_UNITS} | [^\W\d_]{{1,4}}+ | \u00b0[CF]? ) (?![\w=:])
      | [\ \u00a0] (?: \w+/(?:s|sec|it)|{_UNITS} )
        (?![\w/-] | \ *[=:] | \ +[-+]?\.?\d | (?<=min)\ \w+\ *[=:])
      | \ ?[(\[] (?: \w+/(?:s|sec|it)|{_UNITS} ) [)\]]""",
    re.VERBOSE,
)
# As in `loss=0Terminated`. Only the start of the next record, such as `Epoch 2` or `acc=0.9`, is harmless.
_RUNS_INTO_TEXT = re.compile(r"[^\W\d_]\w*+(?![ =:\[]{1,3}[-+]?\.?\d)")
_ONLY_A_UNIT = re.compile(rf"[-+]?[0-9.]+(?:e[-+]?[0-9]+)? ?(?:{_UNITS}|\w+/(?:s|sec|it))")
_GROUP_MARKS = re.compile(r"[^0-9]")
_COMMA = re.compile(r"(?: [0-9]{3})*+,[0-9]")
_POINT_AS_GROUP_MARK = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_CONTINUATION = re.compile(
    r"""(?P<fraction>/[0-9])
      | (?P<multiplier>[kKMGBT](?!\w))
      | [-.:_'\ufffd]\d | \d | \.?\u2026 | \#[A-Z]{3} | [eE][-+]?(?!\w)
      | (?:h|m|min)[0-9]
      | [a-fA-FxX]{1,8}[-+]?[0-9] | \ ?[x*\u00d7]\ ?10\^""",
    re.VERBOSE,
)
# What NumPy, PyTorch, JAX, TensorFlow and Decimal put around a number.
_OPENING = re.compile(
    r"""(?: <tf\.(?:Tensor|Variable)[^<>]{0,200}?numpy=
          | (?:\w{1,20}\.){0,2}(?i:\w{0,10}tensor|\w{0,10}array|b?float\d*|u?int\d*|(?:long)?double|decimal)\(
          | [\[("']
        ){1,6}+ [ ]*+""",
    re.VERBOSE,
)
_NEXT_ELEMENT = re.compile(r"""["'\])]?(?:, *| +)[\[("']?[-+]?(?:\.?[0-9]|(?:nan|inf)\b)""")


def read_number(text: str, start: int = 0) -> tuple[str, int] | None:
    """The number at `start`, in a spelling that any language parses, and its end. None if there is none."""
    opening = _OPENING.match(text, start)
    number = _NUMBER.match(text, opening.end() if opening else start)
    if not number:
        return None
    end = number.end()
    if opening and opening[0].strip("\"' "):
        element = _NEXT_ELEMENT.match(text, end)
        # Outside the brackets, what follows is no longer part of the value.
        if element and (text[end] in ", " or "[[" in opening[0]):
            raise Unreadable("holds several numbers; print one")
    if _COMMA.match(text, end) and ("." not in number[0] or _POINT_AS_GROUP_MARK.fullmatch(number[0])):
        raise Unreadable("has a comma that may mark decimals or thousands; print it as 1234.5")
    if rest := _CONTINUATION.match(text, end):
        if rest["fraction"]:
            raise Unreadable("is a fraction; print the quotient")
        if rest["multiplier"]:
            raise Unreadable("has a multiplier; print the whole number")
        raise Unreadable("is not a plain number")
    if _UNIT.match(text, end):
        raise Unreadable(
            "has a unit; print the number alone, always in one unit, and put the unit in the name"
        )
    if _RUNS_INTO_TEXT.match(text, end):
        raise Unreadable("runs into other output, which may have cut it short; end its line with one write")
    return _spell(number), end


def read_value(text: str) -> str:
    """A value whose extent is known: the number if it is one, or else the text itself."""
    text = text.strip()
    if PLAIN_NUMBER.fullmatch(text):
        return text
    if not text:
        raise Unreadable("is empty", is_number=False)
    try:
        number = read_number(text)
    except Unreadable:
        if re.fullmatch(r"[-+]?[0-9.,]+%?", text) or _ONLY_A_UNIT.fullmatch(text):
            raise
        return text
    if number and re.fullmatch(r"""\ ?%|["'\])>]*|[\])]*, \w+=.*[)>]""", text[number[1] :]):
        return number[0]
    return text


def check_storable(value: str) -> None:
    if "\0" in value:
        raise Unreadable("holds a NUL character", is_number=False)
    try:
        size = len(value.encode())
    except UnicodeEncodeError:
        raise Unreadable("is not valid Unicode", is_number=False) from None
    if size > MAX_VALUE_BYTES:
        raise Unreadable(f"is longer than {MAX_VALUE_BYTES:,} bytes")


def _spell(number: re.Match[str]) -> str:
    sign = "" if number["sign"] in ("", "+") else "-"
    if special := number["special"]:
        return "nan" if special.lower() == "nan" else f"{sign}inf"
    whole = number["whole"]
    if not whole.isdigit():
        whole = _GROUP_MARKS.sub("", whole)
    fraction = f".{number['fraction']}" if number["fraction"] else ""
    exponent = (number["exponent"] or "").replace("\u2212", "-")
    return f"{sign}{whole.lstrip('0') or '0'}{fraction}{exponent}"
