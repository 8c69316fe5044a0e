"""Points written as a program prints them, and the result that they give."""

import asyncio

from tunery.results.curves import WINDOW_POINTS
from tunery.results.trial_result import score_trial
from tunery.spec.model.objective import Objective


def objective(type="minimize", name="loss", strategies=None, **fields):
    stated = [{"name": key, "value": value} for key, value in (strategies or {}).items()]
    return Objective.model_validate(
        {"type": type, "objectiveMetricName": name, "metricStrategies": stated, **fields}
    )


def points(lines):
    """Each line is a record, such as `@3 loss=0.1 acc=0.9`, where `@3` is its step."""
    found = []
    for number, line in enumerate(lines):
        words = line.split()
        step = float(words.pop(0)[1:]) if words[0].startswith("@") else None
        time = f"2030-01-01T00:00:00.{number + 1:06}Z"
        found += [(time, *word.split("="), step) for word in words]
    return found


def scored(objective, all_points, window_points=WINDOW_POINTS):
    async def pages():
        for start in range(0, len(all_points), 3):
            yield all_points[start : start + 3]

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(score_trial(objective, pages, window_points))
    finally:
        loop.close()
