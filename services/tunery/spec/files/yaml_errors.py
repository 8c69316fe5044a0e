"""Says what is wrong with text that the YAML parser refused, and how to fix it."""

import re
from itertools import islice

import yaml

from tunery.spec.model.limits import MAX_DEPTH, MAX_PROBLEMS
from tunery.spec.model.problems import Problem

_TAB = "a tab cannot indent YAML: use spaces"
_INDENT = "check that the line is indented like its neighbours"
_WAYS_OUT = {
    "mapping values are not allowed": f"{_INDENT}, and quote a value that holds `: `",
    "could not find expected ':'": "a key needs a colon and a space after it",
    "expected key": f"{_INDENT}, and that no text follows a closing quote",
    "expected '-' indicator": _INDENT,
    "block sequence entries are not allowed": "begin the list on a line of its own",
    "expected ',' or ']'": "close the list with ], and quote items that hold brackets, braces or colons",
    "expected ',' or '}'": "close the mapping with }, and quote values that hold brackets, braces or colons",
    "unknown escape": "within double quotes a backslash is written twice; single quotes need no doubling",
    "cannot start any token": "quote a value that begins with @, % or `",
    "unexpected end of stream": "close the quote",
    "unexpected document indicator": "close the quote",
    "alphabetic or numeric": "quote a value that begins with * or &",
    "invalid Unicode": "write the character itself",
    "incompatible YAML": "remove the %YAML line",
    "nesting depth": f"the limit is {MAX_DEPTH} levels",
    "expected node content": "a value is missing, or a bracket is not closed",
    "expected <document start>": f"{_INDENT}, and separate documents with a line of ---",
}
_TELLTALES = (
    (re.compile(r"^ *(- +)*\t|^ *-\t"), _TAB),
    (re.compile(r"^(<{7}|={7}|>{7})( |$)"), "this is a merge conflict's marker: resolve the conflict"),
    (re.compile(r"^\s*```"), "this is a Markdown fence: remove the line"),
    (re.compile(r"[:-]\xa0"), "a no-break space follows a colon or hyphen: type an ordinary space"),
    (re.compile(r"^\s*//"), "a comment begins with #, and JSON has none: remove it"),
)
FORBIDDEN_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


def explain_syntax(error: yaml.MarkedYAMLError, text: str) -> list[Problem]:
    lines = text.split("\n")
    at = min(error.problem_mark.line if error.problem_mark else 0, len(text.rstrip().split("\n")) - 1)
    began = min(error.context_mark.line, at) if error.context_mark else at
    said = error.problem or "invalid syntax"
    # The parser notices these only further on, or at the end of the file.
    if "expected ':'" in said or "end of stream" in said or "document indicator" in said:
        at = began
    for pattern, message in _TELLTALES:
        if first := [number for number in (at, began, at - 1) if pattern.search(lines[max(number, 0)])]:
            later = range(max(first[0], 0), len(lines))
            alike = (number for number in later if pattern.search(lines[number]))
            return [Problem(message, line=number + 1) for number in islice(alike, MAX_PROBLEMS + 1)]
    way_out = next((way for words, way in _WAYS_OUT.items() if words in said), _INDENT)
    opened = f" (it opens on line {began + 1})" if "expected ','" in said and began != at else ""
    return [Problem(f"broken YAML, {said}{opened}: {way_out}", line=at + 1)]
