"""Which of a parameter's listed values a cell stands for."""

import re
from collections.abc import Sequence

from tunery.spec.files.spreadsheet import loosely, unguarded
from tunery_algorithms.text import finite_number, listed_number

_NONE = ("None", "null", "none", "~")
_EMPTY = ("", "-", "none", "null", "nan", "<na>")
_CLASS_OR_FUNCTION = re.compile(r"<(?:class '|(?:built-in )?function )(?:[\w<>]+\.)*(\w+)(?:'| at 0x\w+)?>")


def listed_value(values: Sequence[str], cell: str) -> str | None:
    """The cell's own text if it is none of the values, and None if it is empty.

    A spreadsheet turns `true` into TRUE, and `0.10` into 0.1 or 0,1. pandas leaves the cell of None empty.
    """
    text = unguarded(cell)
    if exact := next((each for each in (cell, text) if each and each in values), None):
        return exact
    if named := _CLASS_OR_FUNCTION.fullmatch(text):
        text = named[1]
    number, form = finite_number(text.replace(",", ".")), _form(text)
    alike = [
        each
        for each in values
        if _form(each) == form or (number is not None and listed_number(each) == number)
    ]
    if len(alike) == 1:
        return alike[0]
    if text.casefold() in _EMPTY:
        return next((each for each in _NONE if each in values), text or None)
    return text


def _form(text: str) -> str:
    """The same for `(64, 'a')` and `[64,"a"]`, as Python and JSON write one value."""
    if text.startswith(("(", "[", "{")):
        text = re.sub(r"""[\s'"]|,(?=\))""", "", text).replace("(", "[").replace(")", "]")
    return loosely(text)
