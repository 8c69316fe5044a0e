"""Python code in a form that depends neither on its layout nor on the version of Python."""

import ast
import itertools
import warnings
from collections.abc import Iterator

_LOGGERS = ("logging", "logger", "log")
_LEVELS = ("debug", "info", "warning", "error")
_HAS_DOCSTRING = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_IGNORED_FIELDS = ("annotation", "returns", "ctx", "kind")


def canonical(node: object) -> object:
    """Unlike `ast.dump`, it leaves out empty fields, which new versions of Python add."""
    if isinstance(node, list):
        return [canonical(each) for each in node]
    if isinstance(node, ast.JoinedStr):
        return "JoinedStr", list(_pieces(node))
    if isinstance(node, ast.Set):
        # The text of a set of strings differs between processes.
        return "Set", sorted(ascii(canonical(each)) for each in node.elts)
    if not isinstance(node, ast.AST):
        return node
    fields = {name: value for name, value in ast.iter_fields(node) if value is not None and value != []}
    return type(node).__name__, [
        (name, canonical(fields[name])) for name in sorted(fields) if name not in _IGNORED_FIELDS
    ]


def _pieces(text: ast.JoinedStr) -> Iterator[object]:
    """Versions of Python split the literal parts of an f-string differently."""
    for is_literal, parts in itertools.groupby(text.values, lambda part: isinstance(part, ast.Constant)):
        if not is_literal:
            yield from map(canonical, parts)
        elif joined := "".join(str(vars(part)["value"]) for part in parts):
            yield joined


def parsed(source: bytes) -> ast.Module | None:
    """None if it is not Python, or not this version's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def two_forms(node: ast.AST) -> tuple[object, object]:
    """What the code does; and the same without the statements that only print or log. It changes `node`."""
    nodes = list(ast.walk(node))
    # As docopt does.
    reads_docstring = any(isinstance(each, ast.Name) and each.id == "__doc__" for each in nodes)
    for each in nodes:
        if isinstance(each, _HAS_DOCSTRING) and not reads_docstring and ast.get_docstring(each) is not None:
            del each.body[0]
    whole = _code(node)
    if not any(map(_only_prints, nodes)):
        return whole, whole
    for each in nodes:
        for _, value in ast.iter_fields(each):
            if isinstance(value, list):
                value[:] = itertools.filterfalse(_only_prints, value)
    return whole, _code(node)


def _code(node: ast.AST) -> object:
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    return canonical([vars(node)["args"], vars(node)["body"]] if is_function else node)


def _only_prints(statement: object) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print")) as call):
            is_output = all(each.arg in ("sep", "end", "flush") for each in call.keywords)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(logger), level)) as call):
            is_output = logger.lower().strip("_") in _LOGGERS and level in _LEVELS
        case _:
            return False
    effects = ast.Call | ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom
    return is_output and not any(isinstance(each, effects) for each in ast.walk(call) if each is not call)
