"""Saves every experiment and trial in a file that `kubectl create` takes."""

import json
from pathlib import Path

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, is_deleting
from tunery.backends.kubernetes.objects.pods import pick


async def save_objects(api: Api, namespace: str | None, file: Path) -> None:
    """Without owners and finalizers, so that no garbage collector takes a restored trial for an orphan."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as output:
        print("# Experiments and trials. To restore them: kubectl create -f FILE", file=output)
        for resource in (EXPERIMENTS, TRIALS):
            async for page in api.pages(resource, namespace):
                for found in page["items"]:
                    if not is_deleting(found):
                        kept = pick(found["metadata"], ("name", "namespace", "labels", "annotations"))
                        print(
                            "---",
                            json.dumps(found | {"metadata": kept}, ensure_ascii=False),
                            sep="\n",
                            file=output,
                        )
