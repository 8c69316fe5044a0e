"""Options and commands in a message, spelt as its reader would type them: in Python, or in a shell."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_on_command_line = False


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """For the `tunery` program. Any other caller is taken for a user of the Python API."""
    global _on_command_line
    _on_command_line = True
    try:
        yield
    finally:
        _on_command_line = False


def is_on_command_line() -> bool:
    return _on_command_line


def option(name: str, value: str | bool | None = None) -> str:
    """`--kube` or `kube=True`; `--home` or `home=`; `--namespace a` or `namespace='a'`."""
    if _on_command_line:
        return f"--{name} {value}" if isinstance(value, str) else f"--{name}"
    return f"{name.replace('-', '_')}={'' if value is None else repr(value)}"


def pairs_option(name: str, keys: Iterable[str]) -> str:
    """`--ran-with a=VALUE`, or `ran_with={'a': VALUE}`."""
    if _on_command_line:
        return " ".join(f"--{name} {key}=VALUE" for key in keys)
    return f"{option(name)}{{{', '.join(f'{key!r}: VALUE' for key in keys)}}}"


def command(verb: str, subject: str, **where: str | bool) -> str:
    """`tunery delete demo --kube`, or `Client(kube=True).delete('demo')`, in backquotes."""
    options = [option(name, value) for name, value in where.items()]
    if _on_command_line:
        return f"`{' '.join(['tunery', verb, subject, *options])}`"
    return f"`Client({', '.join(options)}).{'experiment' if verb == 'show' else verb}({subject!r})`"
