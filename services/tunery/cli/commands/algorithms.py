import json
import shutil
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from tunery.errors import NotFound

if TYPE_CHECKING:
    from tunery_algorithms.catalog import AlgorithmEntry


def command(
    name: Annotated[str | None, typer.Argument(help="Show this algorithm only.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list.")] = False,
) -> None:
    """List the search and early-stopping algorithms, with their settings and defaults."""
    from tunery_algorithms.catalog import catalog
    from tunery_algorithms.text import did_you_mean

    known = list(catalog())
    entries = [each for each in known if name in (None, each.name)]
    if name is not None and not entries:
        hint = did_you_mean(name, (each.name for each in known))
        raise NotFound(f"there is no algorithm {name!r}{hint}; `tunery algorithms` lists them")
    if as_json:
        print(json.dumps([asdict(each) for each in entries], indent=2))
    else:
        typer.echo("\n\n".join(map(_section, entries)))


def _section(entry: "AlgorithmEntry") -> str:
    kind = " (early stopping)" if entry.kind == "early-stopping" else ""
    lines = [typer.style(entry.name, bold=True) + kind, _wrapped(entry.summary, 2)]
    for setting in entry.settings:
        default = "" if setting.default is None else f"; default {setting.default}"
        heading = f"{setting.name}: {setting.takes}{'; required' if setting.required else default}"
        lines += [_wrapped(heading, 4), _wrapped(setting.description, 8)]
    return "\n".join(filter(None, lines))


def _wrapped(text: str, indent: int) -> str:
    width = min(max(shutil.get_terminal_size((110, 24)).columns, 40), 110)
    return textwrap.fill(text, width, initial_indent=" " * indent, subsequent_indent=" " * indent)
