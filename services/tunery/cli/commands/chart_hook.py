"""`tunery chart-hook`, which the chart's Jobs run."""

from pathlib import Path
from typing import Literal

HIDDEN = True


def command(
    hook: Literal["setup", "uninstall", "backup"],
    name: str = "",
    storage: str | None = None,
    mysql: bool = False,
    crds: bool = False,
    db_manager: str = "",
    only_namespace: str | None = None,
    controller_labels: str = "",
    file: Path = Path("objects.yaml"),
) -> None:
    """Make a release's Secrets, back its experiments up, or let go of them."""
    import asyncio

    from tunery.backends.kubernetes.api.http import connect
    from tunery.backends.kubernetes.hooks.backup import save_objects
    from tunery.backends.kubernetes.hooks.setup import set_up
    from tunery.backends.kubernetes.hooks.uninstall import let_go

    async def run() -> None:
        async with connect() as api:
            if hook == "setup":
                await set_up(api, name, storage, mysql=mysql, crds=crds)
            elif hook == "backup":
                await save_objects(api, only_namespace, file)
            else:
                await let_go(api, db_manager, only_namespace, controller_labels)

    asyncio.run(run())
