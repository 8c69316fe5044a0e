"""A sweep's `command`, with its macros expanded as an agent expands them."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.files.sweep.parameters import Choices, Constant, Interval, Node
from tunery.spec.model.scalars import shown
from tunery.spec.template.config import CONFIG

DEFAULT_COMMAND = ("${env}", "${interpreter}", "${program}", "${args}")
_PREFIXES = {"args": "--", "args_no_hyphens": "", "args_append_hydra": "+", "args_override_hydra": "++"}
_VARIABLE = re.compile(r"\$\{envvar:([A-Z_][A-Z0-9_]*)\}")


def _literal(text: str) -> str:
    """A manifest's command follows Kubernetes, which expands `$(NAME)` and `$$`."""
    return text.replace("$", "$$") if re.search(r"\$[$(]", text) else text


class Command:
    def __init__(self, sweep: Mapping[str, Any], tree: dict[str, Node], notes: list[str]) -> None:
        self._program, self._tree, self._notes = sweep.get("program"), tree, notes
        self.spellings: dict[str, list[str]] = {}
        """By parameter, its values as the command needs them written."""
        self.reads_file = False
        self.has_flags = False
        """A placeholder stands for no argument while its flag is off."""
        items = sweep.get("command") or list(DEFAULT_COMMAND)
        if not isinstance(items, list):
            raise InvalidInput(f"command: expected a list such as [python, train.py], got {shown(items)}")
        words = [word for item in items for word in self._expanded(str(item))]
        if words[:1] == ["env"] and not re.match(r"-|\w+=", "".join(words[1:2])):
            del words[0]
        if not words:
            raise InvalidInput("command: names no program")
        self.words = _through_shell(words) if any(map(_VARIABLE.search, words)) else words

    def _expanded(self, item: str) -> Iterator[str]:
        macro = item[2:-1] if re.fullmatch(r"\$\{\w*\}", item) else None
        if macro is None:
            yield _literal(item)
        elif macro in ("env", "interpreter"):
            yield "env" if macro == "env" else "python"
        elif macro == "program":
            if not isinstance(self._program, str):
                raise InvalidInput("program: is missing; name the script to run, as in `program: train.py`")
            yield _literal(self._program)
        elif macro == "args_json":
            yield self._text(self._tree, json.dumps)
        elif macro == "args_json_file":
            self.reads_file = True
            yield CONFIG
        elif macro in (*_PREFIXES, "args_no_equals", "args_no_boolean_flags"):
            for key, node in self._tree.items():
                yield from self._arguments(macro, key, node)
        else:
            self._notes.append(
                f"command: {item} is not a macro, so it is left out, as an agent leaves it out"
            )

    def _arguments(self, macro: str, key: str, node: Node) -> list[str]:
        if macro == "args_no_boolean_flags":
            if isinstance(node, Constant) and isinstance(node.value, bool):
                return [f"--{key}"] * node.value
            if isinstance(node, Choices) and any(isinstance(each, bool) for each in node.values):
                flags = [
                    f"--{key}" * each if isinstance(each, bool) else f"--{key}={shlex.quote(str(each))}"
                    for each in node.values
                ]
                self.has_flags = True
                return [self._placeholder(node, flags)]
        value = self._text(node, repr if isinstance(node, dict) else str)
        return (
            [f"--{key}", value]
            if macro == "args_no_equals"
            else [f"{_PREFIXES.get(macro, '--')}{key}={value}"]
        )

    def _text(self, node: Node, write: Callable[[Any], str]) -> str:
        if isinstance(node, dict):
            entries = (f"{_literal(write(key))}: {self._text(each, write)}" for key, each in node.items())
            return f"{{{', '.join(entries)}}}"
        if isinstance(node, Constant):
            return _literal(write(node.value))
        if isinstance(node, Interval):
            return f"${{trialParameters.{node.name}}}"
        quote = write("")[:1]
        if all(isinstance(each, str) and write(each) == f"{quote}{each}{quote}" for each in node.values):
            return f"{quote}{self._placeholder(node, node.values)}{quote}"
        return self._placeholder(node, list(map(write, node.values)))

    def _placeholder(self, node: Choices, texts: list[str]) -> str:
        if self.spellings.setdefault(node.name, texts) != texts:
            raise InvalidInput(
                f"command: its macros write the values of {node.name} in two ways, and a parameter has one "
                "here: keep one of those macros"
            )
        return f"${{trialParameters.{node.name}}}"


def _through_shell(words: list[str]) -> list[str]:
    """A variable is read when a trial starts, so its value, which may be a secret, is never written down."""
    script, arguments = ["exec"], []
    for word in words:
        if _VARIABLE.search(word):
            # An agent puts the name in place of a variable that is not set.
            parts = enumerate(_VARIABLE.split(word))
            script.append(
                "".join(
                    f'"${{{part}-{part}}}"' if at % 2 else shlex.quote(part) for at, part in parts if part
                )
            )
        elif re.fullmatch(r"\$\{trialParameters\.[^{}]+\}", word):
            # It may stand for no argument, which would renumber the others.
            script.append(word)
        else:
            arguments.append(word)
            script.append(f'"${{{len(arguments)}}}"')
    return ["sh", "-c", " ".join(script), "sh", *arguments]
