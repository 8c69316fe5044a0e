"""Carries out what a form asks for, and answers as the command does."""

import asyncio
from collections.abc import Mapping
from typing import Any

from tunery.backends import steering
from tunery.backends.client import ExperimentClient
from tunery.display.experiments import acknowledgement
from tunery.display.steering import answer, budget_answer
from tunery.errors import InvalidInput, TemporaryError

_STOP_SECONDS = 90
"""A command waits for as long as its user does, and a page cannot be interrupted."""


async def carry_out(
    client: ExperimentClient, operation: str, name: str, trial: str, values: Mapping[str, str | None]
) -> str:
    """`values` are the form's, by field. One that is None was left blank."""
    given = {key: value for key, value in values.items() if value is not None}
    match operation:
        case "pause":
            return acknowledgement(await client.set_desired_state(name, "Paused"), on_page=True)
        case "resume":
            return acknowledgement(await client.set_desired_state(name, "Running"), on_page=True)
        case "stop":
            return await _stop(client, name)
        case "budget":
            return budget_answer(await steering.change_budget(client, name, values), on_page=True)
        case "enqueue":
            return answer(await steering.enqueue(client, name, given), on_page=True)
        case "confirm":
            top, repeats = (_whole(given.get(each, "")) for each in ("top", "repeats"))
            return answer(await steering.confirm(client, name, top, repeats), on_page=True)
        case "rerun-failed":
            return answer(
                await steering.rerun_failed(client, name, given.get("earlier-results")), on_page=True
            )
        case "rerun" if trial:
            return answer(*await steering.rerun(client, [trial], given.get("earlier-results")), on_page=True)
        case "kill" if trial:
            return answer(await steering.kill(client, trial), on_page=True)
        case "exclude" | "include" if trial:
            return answer(await steering.exclude(client, trial, undo=operation == "include"), on_page=True)
    raise InvalidInput(f"operation: there is no {operation[:40]!r} for {trial or name}")


def _whole(text: str) -> Any:
    """Other text is left for the operation to refuse."""
    return int(text) if text.isdecimal() and len(text) < 10 else text


async def _stop(client: ExperimentClient, name: str) -> str:
    try:
        return acknowledgement(
            await asyncio.wait_for(client.set_desired_state(name, "Stopped"), _STOP_SECONDS), on_page=True
        )
    except TimeoutError:
        raise TemporaryError(
            f"{name} has not stopped within {_STOP_SECONDS} s; its page shows when it has"
        ) from None
