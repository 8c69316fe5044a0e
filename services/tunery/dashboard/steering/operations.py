"""Carries out what a form asks for, and answers as the command does."""

import asyncio
from collections.abc import Mapping
from typing import Any

from tunery.backends import steering
from tunery.backends.client import ExperimentClient
from tunery.display.experiments import acknowledgement
from tunery.display.steering import answer, budget_answer
from tunery.errors import InvalidInput, TemporaryError
from tunery.spec.model.experiment import Experiment

_STOP_SECONDS = 90
"""A command waits for as long as its user does, and a page cannot be interrupted."""


async def carry_out(
    client: ExperimentClient, operation: str, name: str, trial: str, values: Mapping[str, str | None]
) -> str:
    """`values` are the form's, by field. One that is None was left blank."""
    match operation:
        case "pause":
            experiment = await client.set_desired_state(name, "Paused")
        case "resume":
            experiment = await client.set_desired_state(name, "Running")
        case "stop":
            experiment = await _stop(client, name)
        case "budget":
            return budget_answer(await steering.change_budget(client, name, values))
        case _:
            given = {key: value for key, value in values.items() if value is not None}
            return answer(await _wish(client, operation, name, trial, given), on_page=True)
    return acknowledgement(experiment, on_page=True)


async def _wish(
    client: ExperimentClient, operation: str, name: str, trial: str, given: Mapping[str, str]
) -> steering.Steered:
    match operation:
        case "enqueue":
            return await steering.enqueue(client, name, given)
        case "confirm":
            top, repeats = (_whole(given.get(each, "")) for each in ("top", "repeats"))
            return await steering.confirm(client, name, top, repeats)
        case "rerun-failed":
            return await steering.rerun_failed(client, name, given.get("earlier-results"))
        case "rerun" if trial:
            [steered] = await steering.rerun(client, [trial], given.get("earlier-results"))
            return steered
        case "kill" if trial:
            return await steering.kill(client, trial)
        case "exclude" | "include" if trial:
            return await steering.exclude(client, trial, undo=operation == "include")
    raise InvalidInput(f"operation: there is no {operation[:40]!r} for {trial or name}")


def _whole(text: str) -> Any:
    """Other text is left for the operation to refuse."""
    return int(text) if text.isdecimal() and len(text) < 10 else text


async def _stop(client: ExperimentClient, name: str) -> Experiment:
    try:
        return await asyncio.wait_for(client.set_desired_state(name, "Stopped"), _STOP_SECONDS)
    except TimeoutError:
        raise TemporaryError(
            f"{name} has not stopped within {_STOP_SECONDS} s; its page shows when it has"
        ) from None
