"""A container's command: kept as Kubernetes means it, unless it leans on Katib's habit of joining it
with spaces and handing it to `sh -c`."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from tunery.spec.template.arguments import Arguments
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery.spec.template.shell import fill_script
from tunery.spec.template.shell_words import changed_words, is_shell_text

_SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh"})
_BUILT_IN = frozenset({"cd", "export", "source", ".", "exec", "set", "ulimit", "umask", "eval"})
_OPERATOR = re.compile(r"&&|\|\||[;|&<]|[12&]?>>?(\s*/\S+)?|[12]?>&[12]")
_COMMAND_LINE = re.compile(r"\S\s+\S|[;|&<>]|^\w+=")
_POSITIONAL = re.compile(r"\$\{?[0-9@*]")
_QUOTED_PLACEHOLDER = re.compile(rf"""(["'])({PLACEHOLDER.pattern})\1""")
_QUOTED_WHOLE = re.compile(r"""(--?[\w.-]+=)?(?:'([^']*)'|"([^"]*)")""")
_DOLLAR = "\udc24"
"""Stands for a `$` that came with a value. No valid text holds a lone surrogate."""


class Joining(Enum):
    """When a list is joined and given to a shell."""

    NEVER = auto()
    IF_NEEDED = auto()
    """Only a shell could run it."""
    IF_CHANGED = auto()
    """Also if a shell would change one of its items."""


class Command(NamedTuple):
    command: list[str]
    args: list[str]
    script: int | None
    """Which of the words, counted through both lists, a shell reads as its script."""
    script_was_extended: bool = False


def is_operator(word: str) -> bool:
    return _OPERATOR.fullmatch(word.strip()) is not None


def _script_index(words: Sequence[str]) -> int | None:
    """Finds `bash -euc SCRIPT`, also behind a launcher such as `env` or `mpirun`."""
    in_options = reads_script = False
    for index, word in enumerate(words):
        if word.rpartition("/")[2] in _SHELLS and not reads_script:
            in_options = True
        elif in_options and re.fullmatch(r"[-+][-\w]+", word):
            reads_script |= word[1] != "-" and "c" in word
        elif in_options and not re.fullmatch(r"[-+][a-z]*[oO]", words[index - 1]):
            if reads_script:
                return index
            in_options = False
    return None


def _needs_a_shell(words: Sequence[str]) -> bool:
    program = PLACEHOLDER.sub("x", words[0])
    return program in _BUILT_IN or bool(_COMMAND_LINE.search(program)) or any(map(is_operator, words))


def _takes_arguments(script: str, next_word: str) -> bool:
    """The word after a script becomes its `$0`. By custom that is the shell's name, `_` or `--`."""
    is_a_name = next_word in ("_", "--") or next_word.rpartition("/")[2] in _SHELLS
    return is_a_name or _POSITIONAL.search(script) is not None


def _without_shell_quotes(word: str) -> str:
    whole = _QUOTED_WHOLE.fullmatch(word)
    if whole and ((inner := whole[2] or whole[3] or "").startswith("{") or PLACEHOLDER.search(inner)):
        return (whole[1] or "") + inner
    # Among other quotes or brackets they belong to JSON, or to a program such as `python -c` takes.
    if re.search(r"""["'(){}\[\];\n]""", PLACEHOLDER.sub("", _QUOTED_PLACEHOLDER.sub("", word))):
        return word
    return _QUOTED_PLACEHOLDER.sub(r"\2", word)


def _joined(words: Sequence[str]) -> str:
    # A YAML block scalar ends in a newline, which would cut the command short.
    return " ".join([*(word.rstrip("\n") for word in words[:-1]), words[-1]])


def _script_of_changed(words: Sequence[str]) -> str | None:
    """A script in which the shell acts on the items that it would change, and on no others."""
    plain = [_without_shell_quotes(word) for word in words]
    # Quotes that are dropped anyway protected what is between them.
    changed = {
        index
        for index, _ in changed_words(plain)
        if plain[index] == words[index] or not _QUOTED_WHOLE.fullmatch(words[index])
    }
    if not changed or not all(is_shell_text(words[index]) for index in changed):
        return None
    parts = [
        words[index].rstrip("\n") if index in changed else "'" + word.replace("'", "'\\''") + "'"
        for index, word in enumerate(plain)
    ]
    # As a container's first process, a shell would not pass SIGTERM on.
    is_one_command = not any(re.search("[;&]", words[index]) for index in changed)
    return "exec " * is_one_command + " ".join(parts)


def arrange(command: list[str], args: list[str], joining: Joining) -> Command:
    """The command to run, with its placeholders in it."""
    words = [*command, *args]
    script = _script_index(words)
    if joining is Joining.NEVER or not words:
        return Command(command, args, script)
    if script is not None and not _needs_a_shell(words[:script]):
        # A shell drops the words after its script, unless they are meant as its arguments.
        if command and words[script + 1 :] and not _takes_arguments(words[script], words[script + 1]):
            return Command(words[:script], [_joined(words[script:])], script, script_was_extended=True)
        return Command(command, args, script)
    if command and _needs_a_shell(words):
        return Command(["sh", "-c"], [_joined(words)], 2)
    if command and joining is Joining.IF_CHANGED and (joined := _script_of_changed(words)):
        return Command(["sh", "-c"], [joined], 2)
    words = [_without_shell_quotes(word) for word in words]
    return Command(words[: len(command)], words[len(command) :], None)


def as_typed(command: list[str], args: list[str], joining: Joining, arguments: Arguments) -> Command:
    """As `arrange`, with the placeholders that stand for several arguments or for none resolved."""
    words = [*command, *args]
    # A script's own arguments keep their places, unless it passes them all on.
    if (script := _script_index(words)) is None:
        first = min(len(command), 1)
    else:
        first = script + 2 if _POSITIONAL.findall(words[script]) in (["$@"], ["${@"]) else len(words)
    items = [*([word] for word in words[:first]), *arguments.in_items(words[first:])]
    arranged = arrange([*chain(*items[: len(command)])], [*chain(*items[len(command) :])], joining)
    if arranged.script is None:
        return arranged
    words, count = [*arranged.command, *arranged.args], len(arranged.command)
    words[arranged.script] = arguments.in_script(words[arranged.script])
    return arranged._replace(command=words[:count], args=words[count:])


def _marked(value: str) -> str:
    return value.replace("$", _DOLLAR)


def _unexpandable(text: str) -> str:
    """Doubles the marked `$`, but not within a `$(...)`: Kubernetes skips one that names no variable."""
    if _DOLLAR not in text:
        return text
    head, bracket, tail = text.rpartition(")")
    head = re.sub(r"\$\$|\$\([^)]*\)", lambda found: found[0].replace(_DOLLAR, "$"), head + bracket)
    return (head + tail).replace(_DOLLAR, "$$")


def fill_expanded(text: str, value_of: Callable[[str], str], finish: Callable[[str], str]) -> str:
    """Replaces placeholders in text that Kubernetes will search for `$(NAME)` and `$$`."""
    return _unexpandable(PLACEHOLDER.sub(lambda found: _marked(finish(value_of(found[1]))), text))


def fill_command(
    arranged: Command, value_of: Callable[[str], str], finish: Callable[[str], str]
) -> tuple[list[str], list[str]]:
    """`finish` is applied to each value, once that is escaped for a shell."""

    def marked(escaped: str) -> str:
        return _marked(finish(escaped))

    words = [
        _unexpandable(fill_script(word, PLACEHOLDER, lambda found: value_of(found[1]), marked))
        if index == arranged.script
        else fill_expanded(word, value_of, finish)
        for index, word in enumerate([*arranged.command, *arranged.args])
    ]
    return words[: len(arranged.command)], words[len(arranged.command) :]


def replace_in_words(
    words: Sequence[str], pattern: re.Pattern[str], value_for: Callable[[re.Match[str]], str]
) -> list[str]:
    """Replaces each match in a command that is ready to run, quoting what goes into a shell's script."""
    script = _script_index(words)
    return [
        fill_script(word, pattern, value_for) if index == script else pattern.sub(value_for, word)
        for index, word in enumerate(words)
    ]
