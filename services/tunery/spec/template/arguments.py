"""Placeholders that stand for several arguments or for none, as a person would type the command.

A flag that is off and an inactive parameter's option are left out, and `64 32` is two arguments.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile

from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery.spec.template.shell import bare_matches
from tunery_algorithms.text import finite_number

_OPTION = re.compile(r"--?[A-Za-z]")
_VALUE = rf"""["']?{PLACEHOLDER.pattern}["']?"""
_LONE_OPTION = re.compile(r"--?[A-Za-z][\w.-]*")
# Besides `--name=`, Hydra's `name=`; but not a variable such as `NAME=`.
_ASSIGNMENT = re.compile(rf"(?:--?[A-Za-z][\w.-]*|\+{{0,2}}[a-z][\w./@-]*)={_VALUE}")
_GAP = r"(?:[ \t]|\\\n)++"
# In a script, `-n` may be a test and `name=` a variable.
_IN_A_SCRIPT = re.compile(
    rf"(?<!\S)(?:--[A-Za-z][\w.-]*+(?:={_VALUE}|(?:{_GAP}{_VALUE})+)|\+{{0,2}}\w++\.[\w./@-]++={_VALUE})"
)


class Arguments:
    """Of one trial. A value that is split gives way to one new placeholder for each part."""

    def __init__(
        self, spec: ExperimentSpec, assignments: Mapping[str, str], values: Mapping[str, str]
    ) -> None:
        """`values` has the inactive parameters too."""
        self.parts: dict[str, str] = {}
        """The values of the new placeholders."""
        self._words: dict[str, list[str]] = {}
        self._inactive: set[str] = set()
        self._flags: set[str] = set()
        conditions = spec.parameter_conditions or ()
        inactive = {each.parameter for each in conditions if not each.otherwise} - set(assignments)
        listed = {each.name: each.feasible_space.values or () for each in spec.parameters}
        aliases = {each.name: each.reference for each in spec.trial_template.trial_parameters or ()}
        for name, meant in ({name: name for name in listed} | aliases).items():
            if any(map(_OPTION.match, listed.get(meant, ()))):
                self._flags.add(name)
            if name in self._flags and (meant in inactive or values.get(meant) == ""):
                self._words[name] = []
            elif meant in inactive:
                self._inactive.add(name)
            elif listed.get(meant) and len(parts := _split(values.get(meant, ""))) > 1:
                named = {f"\0{len(self.parts) + index}": part for index, part in enumerate(parts)}
                self.parts |= named
                self._words[name] = [f"${{trialParameters.{each}}}" for each in named]

    def in_items(self, items: Sequence[str]) -> list[list[str]]:
        """What each item becomes."""
        becomes = [[item] for item in items]
        for index, item in enumerate(items if self._words or self._inactive else ()):
            if (found := PLACEHOLDER.fullmatch(item)) and found[1] in self._words:
                becomes[index] = self._words[found[1]]
            elif _ASSIGNMENT.fullmatch(item) and self._is_inactive(item):
                becomes[index] = []
            elif _LONE_OPTION.fullmatch(item):
                run = list(takewhile(self._is_a_value, items[index + 1 :]))
                if run and self._is_inactive(" ".join(run)):
                    becomes[index : index + 1 + len(run)] = [[] for _ in range(1 + len(run))]
        return becomes

    def in_script(self, script: str) -> str:
        if self._inactive:
            for found in reversed(bare_matches(script, _IN_A_SCRIPT)):
                text = found[0]
                flags = (each for each in PLACEHOLDER.finditer(text) if each[1] in self._flags)
                own = text[: next((each.start() for each in flags), len(text))]
                if self._is_inactive(own):
                    script = script[: found.start()] + script[found.start() + len(own) :]
        for found in reversed(bare_matches(script, PLACEHOLDER) if self._words else ()):
            if found[1] in self._words:
                script = script[: found.start()] + " ".join(self._words[found[1]]) + script[found.end() :]
        return script

    def _is_a_value(self, item: str) -> bool:
        found = re.fullmatch(_VALUE, item)
        return found is not None and found[1] not in self._flags

    def _is_inactive(self, text: str) -> bool:
        names = PLACEHOLDER.findall(text)
        return bool(names) and self._inactive.issuperset(names)


def _split(value: str) -> list[str]:
    """Several numbers, or options with their values. Other text is one argument, whatever it holds."""
    if all(finite_number(each) is not None for each in value.split()):
        return value.split()
    if _OPTION.match(value):
        with suppress(ValueError):
            return shlex.split(value)
    return [value]
