"""The options that say where a command works: on this machine, or on a cluster."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tunery.backends.site import Site

ExperimentName = Annotated[str, typer.Argument(metavar="NAME", help="The experiment's name.")]
TrialName = Annotated[str, typer.Argument(metavar="TRIAL", help="A trial's name, from `tunery trials`.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

_option = functools.partial(typer.Option, rich_help_panel="Where", show_default=False)


def _open(
    home: Annotated[
        Path | None, _option(metavar="DIR", help="Local state; by default $TUNERY_HOME or ./.tunery.")
    ] = None,
    db: Annotated[
        str | None,
        _option(metavar="URL", help="A database for local metrics; by default $TUNERY_DB or the home's own."),
    ] = None,
    kube: Annotated[bool, _option("--kube", help="Work on a Kubernetes cluster.")] = False,
    namespace: Annotated[str | None, _option("--namespace", "-n", help="With --kube.")] = None,
    context: Annotated[str | None, _option(help="With --kube: the kubeconfig context.")] = None,
) -> "Site":
    from tunery.backends.sites import open_site

    return open_site(home=home, db=db, kube=kube, namespace=namespace, context=context)


def site_command(function: Callable[..., Coroutine[Any, Any, None]]) -> Callable[..., None]:
    """Make a command of a coroutine function, which receives the open site as its first argument."""
    shared = inspect.signature(_open).parameters

    async def work(values: dict[str, Any]) -> None:
        site = _open(**{name: values.pop(name) for name in shared})
        try:
            await function(site, **values)
        finally:
            await site.close()

    def command(**values: Any) -> None:
        from tunery.interrupts import run_interruptibly

        run_interruptibly(work(values))

    own = list(inspect.signature(function).parameters.values())[1:]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__doc__ = function.__doc__
    return command
