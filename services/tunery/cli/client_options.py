"""The options that say where a command works: on this machine, or on a cluster."""

import functools
import gc
import inspect
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tunery.cli.database_option import refuse_password
from tunery.cli.shared_options import with_shared_options

if TYPE_CHECKING:
    from tunery.backends.client import ExperimentClient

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
        _option(
            metavar="URL",
            callback=refuse_password,
            help="A database for local metrics; by default $TUNERY_DB or the home's own.",
        ),
    ] = None,
    kube: Annotated[bool, _option("--kube", help="Work on a Kubernetes cluster.")] = False,
    namespace: Annotated[str | None, _option("--namespace", "-n", help="With --kube.")] = None,
    context: Annotated[str | None, _option(help="With --kube: the kubeconfig context.")] = None,
) -> "ExperimentClient":
    from tunery.backends.factory import open_client

    return open_client(home=home, db=db, kube=kube, namespace=namespace, context=context)


def client_command(function: Callable[..., Coroutine[Any, Any, None]]) -> Callable[..., None]:
    """Make a command of a coroutine function, which receives the open client as its first argument."""

    async def work(options: dict[str, Any], own: dict[str, Any]) -> None:
        client = _open(**options)
        # Searching what was imported for garbage, above all at exit, takes longer than most commands.
        gc.freeze()
        try:
            await function(client, **own)
        finally:
            await client.close()

    def run(options: dict[str, Any], own: dict[str, Any]) -> None:
        from tunery.interrupts import run_interruptibly

        run_interruptibly(work(options, own))

    return with_shared_options(function, inspect.signature(_open).parameters, run)
