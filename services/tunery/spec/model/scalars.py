"""Field types that read a value as people write it, and keep it in one form."""

import math
import re
from decimal import Decimal
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from tunery.spec.model.limits import MAX_COUNT
from tunery_algorithms.text import did_you_mean

_NUMBER = re.compile(r"[-+]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][-+]?\d{1,4})?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[-+]?\d[\d.]*,\d[\d,.]*([eE][-+]?\d+)?", re.ASCII)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Plain(str):
    """An unquoted YAML scalar, as typed. Its field decides whether `010` or `no` is text."""

    __slots__ = ()


def is_null(value: object) -> bool:
    return value is None or (isinstance(value, Plain) and value in ("", "~", "null", "Null", "NULL"))


def shown(value: object) -> str:
    """A value for a message: on one line, and never long."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None or (isinstance(value, Plain) and not value):
        return "nothing"
    text = f"'{value}'" if isinstance(value, str) and value.isprintable() else repr(value)
    return text if len(text) <= 80 else f"{text[:76]}...{text[-1]}"


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | float):
        return str(value)
    hint = ": quote it if it holds a colon or brackets" if isinstance(value, dict | list) else ""
    raise ValueError(f"expected text, got {shown(value)}{hint}")


def as_decimal(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def as_flag(text: str) -> bool | None:
    return _FLAGS.get(text.lower())


def refuse_decimal_comma(text: str) -> None:
    if not _DECIMAL_COMMA.fullmatch(text):
        return
    if text.count(",") > 1 or "." in text:
        raise ValueError(f"{shown(text)} holds a comma: write the number with a point and no separators")
    grouped = f", or {text.replace(',', '')}" if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) else ""
    raise ValueError(f"{shown(text)} has a decimal comma: write {text.replace(',', '.')[:40]}{grouped}")


def _number(value: object, expected: str) -> Decimal:
    if isinstance(value, str | int | float):
        text = as_text(value).strip().replace("\N{MINUS SIGN}", "-")
        refuse_decimal_comma(text)
        number = as_decimal(re.sub(r"(?<=\d)_(?=\d)", "", text))
        if number is not None and math.isfinite(number):
            return number
    raise ValueError(f"expected {expected}, got {shown(value)}")


def as_bound(value: object) -> str:
    """One spelling per number, since kubectl respells `1e-4` on the way to a cluster."""
    number = _number(value, "a finite number")
    if not number:
        return "0"
    digits, _, exponent = format(number, "f" if -7 < number.adjusted() < 21 else "e").partition("e")
    if "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return f"{digits}e{int(exponent)}" if exponent else digits


def _whole(value: object) -> int:
    number = _number(value, "a whole number")
    if number != number.to_integral_value():
        raise ValueError(f"expected a whole number, got {shown(value)}")
    return int(number)


def _flag(value: object) -> bool:
    flag = as_flag(as_text(value)) if isinstance(value, str | bool) else None
    if flag is None:
        raise ValueError(f"expected true or false, got {shown(value)}")
    return flag


def _item(value: object) -> str:
    if isinstance(value, Plain) and not value:
        raise ValueError('is an empty item: remove it, or write "" for empty text')
    return as_text(value)


def _name(value: object) -> str:
    name = as_text(value).strip()
    if not name:
        raise ValueError("must not be empty")
    if not name.isprintable():
        raise ValueError(f"{shown(name)} holds an invisible character: type it again")
    return name


def folded(word: str) -> str:
    """A word without its case and separators: `log-uniform` and `LOG_UNIFORM` are `loguniform`."""
    return re.sub(r"[-_\s]", "", word).casefold()


def any_spelling(choices: Any, **synonyms: str) -> BeforeValidator:
    """For a Literal: takes its words in any case, with or without separators."""
    words: tuple[str, ...] = get_args(choices)
    known = {folded(word): word for word in words} | synonyms

    def choose(value: object) -> str:
        if isinstance(value, str) and folded(value) in known:
            return known[folded(value)]
        hint = did_you_mean(value[:80], words) if isinstance(value, str) else ""
        listed = f"{', '.join(words[:-1])} or {words[-1]}" if words[1:] else words[0]
        raise ValueError(f"expected {listed}, got {shown(value)}{hint}")

    return BeforeValidator(choose)


Text = Annotated[str, BeforeValidator(as_text)]
Scalar = Annotated[str, BeforeValidator(_item), WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""A list's item: text that is often written without quotes."""
Name = Annotated[str, Field(min_length=1, max_length=255), BeforeValidator(_name)]
Bound = Annotated[str, BeforeValidator(as_bound), WithJsonSchema({"type": ["string", "number"]})]
Real = Annotated[float, BeforeValidator(lambda value: float(_number(value, "a finite number")))]
Flag = Annotated[bool, BeforeValidator(_flag)]
WHOLE = BeforeValidator(_whole)
Count = Annotated[int, Field(ge=0, le=MAX_COUNT), WHOLE]
PositiveCount = Annotated[int, Field(ge=1, le=MAX_COUNT), WHOLE]
