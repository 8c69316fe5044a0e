"""Finds the syntax of a function that is loaded."""

import __future__

import ast
import copy
import itertools
import linecache
import types
import warnings

from tunery.inputs.syntax import two_forms
from tunery.sdk.function.references import nested_code

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def _bytecode(code: types.CodeType) -> str:
    def constant(value: object) -> object:
        if isinstance(value, frozenset):
            return sorted(map(ascii, value))
        return _bytecode(value) if isinstance(value, types.CodeType) else value

    return ascii((code.co_code, code.co_names, code.co_varnames, [constant(each) for each in code.co_consts]))


class SourceFiles:
    """Finds the syntax of functions, and reads each file once."""

    def __init__(self) -> None:
        self._functions: dict[str, dict[tuple[str, str], _Function]] = {}

    def describe(self, code: types.CodeType) -> tuple[object, object]:
        """Its `two_forms`; or its bytecode if no file holds its source, as after `exec` or an edit."""
        if code.co_filename not in self._functions:
            self._functions[code.co_filename] = _functions_beside(code)
        node = self._functions[code.co_filename].get(_key(code))
        return two_forms(copy.deepcopy(node)) if node else (_bytecode(code),) * 2


def _key(code: types.CodeType) -> tuple[str, str]:
    """Not the line, since the file may have been edited after it was loaded."""
    return code.co_qualname, _bytecode(code)


def _functions_beside(code: types.CodeType) -> dict[tuple[str, str], _Function]:
    linecache.checkcache(code.co_filename)
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        # The user has seen these warnings when the file was first compiled.
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("".join(linecache.getlines(code.co_filename)))
            # A notebook compiles one statement at a time, which can give other bytecode.
            units = [tree, *(ast.Module([statement], []) for statement in tree.body)]
            compiled = [compile(unit, code.co_filename, "exec", flags, dont_inherit=True) for unit in units]
    except (SyntaxError, ValueError):
        return {}
    by_line: dict[tuple[str, int], list[_Function]] = {}
    for node in ast.walk(tree):
        if isinstance(node, _Function):
            first = [*getattr(node, "decorator_list", ()), node][0]
            by_line.setdefault((getattr(node, "name", "<lambda>"), first.lineno), []).append(node)
    found = {}
    for each in itertools.chain.from_iterable(map(nested_code, compiled)):
        candidates = by_line.get((each.co_name, each.co_firstlineno), [])
        # Lambdas may share a line. Of those that are nested, the walk gives the innermost last.
        if len(candidates) > 1:
            candidates = [node for node in candidates if _encloses(node, each)]
        if candidates:
            found[_key(each)] = candidates[-1]
    return found


def _encloses(node: _Function, code: types.CodeType) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [
        ((line or 0, column or 0), (end_line or 0, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if end_column
    ]
    # An instruction that belongs to no expression may carry the position of the whole lambda.
    spans = [span for span in spans if span != ((node.lineno, node.col_offset), end)]
    return bool(spans) and all(start <= first and last <= end for first, last in spans)
