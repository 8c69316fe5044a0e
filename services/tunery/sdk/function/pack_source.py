"""A function, packed as source text to run in a cluster, where only Python may be installed."""

import ast
import base64
import inspect
import json
import sys
import textwrap
import types
import zlib
from collections.abc import Callable, Iterator, Mapping
from importlib.resources import files
from typing import Any

from tunery.errors import InvalidInput
from tunery.inputs.digests import digest_of
from tunery.inputs.syntax import canonical
from tunery.sdk.function.public_names import is_ours, public_name
from tunery.sdk.function.references import is_installed, outer_values
from tunery.spec.search.values import is_plain
from tunery.trial.function_file import VARIABLE
from tunery.trial.worker import Options

# Holds no `$`, which Kubernetes would expand.
BOOTSTRAP = f"""\
import base64, importlib.util, json, linecache, os, sys, zlib
texts = dict(json.loads(zlib.decompress(base64.b64decode(os.environ.pop("{VARIABLE}")))))
class Importer:
    def find_spec(self, name, *_):
        if name in texts:
            is_package = any(each.startswith(name + ".") for each in texts)
            return importlib.util.spec_from_loader(name, self, is_package=is_package)
    def create_module(self, spec):
        pass
    def exec_module(self, module):
        text, module.__file__ = texts[module.__name__], module.__name__ + ".py"
        linecache.cache[module.__file__] = (len(text), None, text.splitlines(True), module.__file__)
        exec(compile(text, module.__file__, "exec"), module.__dict__)
sys.meta_path.insert(0, Importer())
import _tunery.trial.pushing, _tunery.trial.worker
sys.modules["tuned"] = importlib.util.module_from_spec(importlib.util.find_spec("tuned"))
Importer().exec_module(sys.modules["tuned"])
"""
_SENT_FROM_TRIAL = (
    "context",
    "evaluations",
    "nesting",
    "on_import",
    "reporting",
    "returning",
    "seeding",
    "stop_request",
    "worker",
)
_MAX_BYTES = 60_000
_WAY_OUT = "move it inside the function, or install it in the image and import it there"


def as_variable(
    function: Callable[..., object],
    choices: Mapping[str, Mapping[str, object]],
    objective: str,
    options: Options | None = None,
) -> str:
    """What BOOTSTRAP runs. Raises InvalidInput, with the reason, for what cannot be sent."""
    source = _Source()
    name = getattr(function, "__name__", "function")
    source.bind(name, function)
    worker = "__import__('sys').modules['_tunery.trial.worker']"
    call = f"{worker}.call({name}, {_choices_source(choices)}, {objective!r}, {options!r})"
    tuned = {"tuned": "\n".join(["from __future__ import annotations", *source.statements, call])}
    if (size := len(_packed(tuned))) > _MAX_BYTES:
        raise _refusal(name, f"packs to {size} bytes with what it uses, over {_MAX_BYTES}", _WAY_OUT)
    return _packed(_runtime() | tuned)


def _runtime() -> dict[str, str]:
    """Our modules that go along, under a package name that leaves the image its own Tunery."""
    trial, callbacks = files("tunery.trial"), files("tunery.callbacks")
    sent = {f"trial.{name}": trial / f"{name}.py" for name in _SENT_FROM_TRIAL}
    sent["errors"] = files("tunery") / "errors.py"
    sent["trial.pushing"] = trial / "in_image.py"
    for file in callbacks.iterdir():
        if file.name.endswith(".py"):
            sent[f"callbacks.{file.name[:-3]}".removesuffix(".__init__")] = file
    texts = {f"_tunery.{name}": sent[name].read_text() for name in sorted(sent)}
    return {"_tunery": "", "_tunery.trial": "", **texts}


def _packed(texts: Mapping[str, str]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(list(texts.items())).encode())).decode()


def _choices_source(choices: Mapping[str, Mapping[str, object]]) -> str:
    sent = {}
    for parameter, values in choices.items():
        if is_plain(values) or _is_literal(values):
            sent[parameter] = values
        # The members of an IntEnum need not be sent: they arrive as their numbers.
        elif not all(isinstance(value, int) and text == str(int(value)) for text, value in values.items()):
            raise _refusal(f"the choices of {parameter}", "are not plain values", "name them in text")
    # `repr` writes infinity and nan as names.
    return f"(lambda inf, nan: {sent!r})(float('inf'), float('nan'))"


def is_same_function(stored: str, packed: str) -> bool:
    """Whether two variables, of any release, hold the same code and values of the user's."""
    try:
        return _users_part(stored) == _users_part(packed)
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, zlib.error):
        return False  # Something other than `tune` has set that variable.


def digest(packed: str) -> str:
    return digest_of(_users_part(packed))


def _users_part(packed: str) -> tuple[object, list[str]]:
    """The function's name and the statements, whose order follows the bytecode and so does not count."""
    text = dict(json.loads(zlib.decompress(base64.b64decode(packed))))["tuned"]
    *statements, call = ast.parse(text).body
    bindings, definition = [], None
    for each in statements:
        if isinstance(each, ast.ImportFrom) and is_ours(each.module):
            each.module = "tunery"
        if isinstance(each, ast.FunctionDef | ast.ClassDef):
            definition = each
        # An expression imports a sub-module, which depends on what the caller has loaded.
        elif not isinstance(each, ast.Expr):
            bindings.append(ascii(canonical([definition, each])))
            definition = None
    return canonical(vars(call)["value"].args[0]), sorted(bindings)


def _refusal(what: str, why: str, way_out: str) -> InvalidInput:
    return InvalidInput(f"the function cannot be sent to a cluster: {what} {why}; {way_out}")


def _is_literal(value: object) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False


class _Source:
    """Statements that give names the values that they have here."""

    def __init__(self) -> None:
        self._bound: dict[str, object] = {}
        self.statements: list[str] = []

    def bind(self, name: str, value: Any) -> None:
        if name in self._bound:
            if self._bound[name] is not value:
                raise _refusal(f"the name {name}", "means two things", "rename one")
            return
        self._bound[name] = value
        origin, qualified = getattr(value, "__module__", None) or "", getattr(value, "__qualname__", "")
        if isinstance(value, types.ModuleType):
            self._import(name, value)
        elif public := public_name(value):
            self.statements.append(f"from tunery import {public} as {name}")
        elif is_installed(origin) and getattr(sys.modules.get(origin), qualified, None) is value:
            self.statements.append(f"from {origin} import {qualified} as {name}")
        elif not is_installed(origin) and isinstance(inspect.unwrap(value), types.FunctionType | type):
            self._define(name, inspect.unwrap(value))
        elif _is_literal(value):
            self.statements.append(f"{name} = {value!r}")
        else:
            raise _refusal(name, f"is a {type(value).__name__}, and only code and plain values can", _WAY_OUT)

    def _import(self, name: str, module: types.ModuleType) -> None:
        if not is_installed(module.__name__):
            raise _refusal(f"the module {module.__name__}", "is a file on this machine", _WAY_OUT)
        self.statements.append(f"import {module.__name__} as {name}")

    def _define(self, name: str, value: types.FunctionType | type) -> None:
        try:
            text = textwrap.dedent(inspect.getsource(value))
            [definition] = ast.parse(text).body
        except (OSError, TypeError, SyntaxError, ValueError):
            definition = None
        if not isinstance(definition, ast.FunctionDef | ast.ClassDef):
            raise _refusal(name, "has no `def` or `class` whose source can be read", "define it with one")
        members = vars(value).values() if isinstance(value, type) else [value]
        functions = [
            inspect.unwrap(each) for each in members if callable(each) or isinstance(each, staticmethod)
        ]
        functions += [each.fget for each in members if isinstance(each, property)]
        used: dict[str, Any] = {}
        for function in functions:
            # A dataclass's generated methods are not in its source.
            if isinstance(function, types.FunctionType) and f"def {function.__name__}" in text:
                used |= outer_values(function)
        # Decorators, defaults and base classes are looked up where it was defined.
        scope = getattr(value, "__globals__", None) or vars(sys.modules[value.__module__])
        used |= {each: scope[each] for each in _names_at_definition(definition) if each in scope}
        for each, outer in used.items():
            if each != "__class__":
                self.bind(each, outer)
        self.statements += [f"__import__({each!r})" for each in sorted({*_submodules(definition, used)})]
        self.statements += [text, f"{name} = {definition.name}"]


def _submodules(definition: ast.AST, used: Mapping[str, object]) -> Iterator[str]:
    """Those that it reaches through their package, as in `PIL.Image`. Importing the package may not do."""
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            package = used.get(first)
            name = f"{package.__name__}.{rest}" if isinstance(package, types.ModuleType) else ""
            if name in sys.modules and not is_ours(name):
                yield name


def _names_at_definition(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [node.id]
    children: list[ast.AST | None] = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.FunctionDef):
        children = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]
    return [name for child in children if child for name in _names_at_definition(child)]
