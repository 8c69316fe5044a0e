"""The entry point: finds the commands, and turns errors into messages and exit statuses."""

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from tunery.cli import commands
from tunery.errors import CheckpointMissing, InvalidInput, NotFound, Refused, TuneryError
from tunery.hints import command_line_spelling
from tunery.pipes import reader_may_leave
from tunery.version import __version__


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer's help shows a flag with `<bool>`, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tunery {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _group(package: ModuleType, words: list[str]) -> typer.Typer:
    """The package's commands; only the one that `words` begins with, if any, to start sooner."""
    app = typer.Typer(
        cls=_Group,
        help=package.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    found = {info.name.replace("_", "-"): info for info in pkgutil.iter_modules(package.__path__)}
    for name in words[:1] if words and words[0] in found else found:
        module = importlib.import_module(f"{package.__name__}.{found[name].name}")
        if found[name].ispkg:
            app.add_typer(_group(module, words[1:]), name=name)
        else:
            app.command(name, cls=_Command, hidden=getattr(module, "HIDDEN", False))(module.command)
    return app


def application(words: list[str]) -> typer.Typer:
    app = _group(commands, words)
    app.callback(help=commands.__doc__)(_options)
    return app


@command_line_spelling()
def main() -> None:
    try:
        application(sys.argv[1:])(prog_name="tunery")
    except BrokenPipeError:
        sys.exit(1)
    except (TuneryError, OSError) as error:
        with reader_may_leave(sys.stderr):
            print(f"error: {error}", file=sys.stderr)
        if isinstance(error, CheckpointMissing):
            sys.exit(error.exit_status)
        sys.exit(2 if isinstance(error, InvalidInput | NotFound | Refused) else 1)
    finally:
        if sys.stdout:
            with reader_may_leave(sys.stdout):
                sys.stdout.flush()
