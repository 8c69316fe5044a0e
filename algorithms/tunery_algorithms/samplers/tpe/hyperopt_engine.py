"""TPE on hyperopt."""

from collections.abc import Sequence
from typing import Any

import hyperopt

from tunery_algorithms.history import Result
from tunery_algorithms.samplers.tpe import axes
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Dimension


def propose(
    space: Space,
    results: Sequence[Result],
    avoided: Sequence[Point],
    *,
    seed: int,
    candidates: int,
    gamma: float,
    prior_weight: float,
) -> Point:
    names = [axes.axis_name(number) for number in range(len(space.free))]
    expressions = {name: _expression(name, each) for name, each in zip(names, space.free, strict=True)}
    # hyperopt ranks a trial without a loss last.
    outcomes = [*((each.point, each.loss) for each in results), *((point, None) for point in avoided)]
    documents = [
        _document(number, axes.encode(space, point), loss) for number, (point, loss) in enumerate(outcomes)
    ]
    (suggested,) = hyperopt.tpe.suggest(
        [len(documents)],
        hyperopt.Domain(None, expressions),
        hyperopt.trials_from_docs(documents, validate=False),
        seed,
        prior_weight=prior_weight,
        n_startup_jobs=0,
        n_EI_candidates=candidates,
        gamma=gamma,
        verbose=False,
    )
    return axes.decode(space, {name: value for name, (value,) in suggested["misc"]["vals"].items()})


def _expression(name: str, dimension: Dimension) -> Any:
    size = axes.positions(dimension)
    if size is None:
        return hyperopt.hp.uniform(name, 0.0, 1.0)
    if dimension.ordered:
        return hyperopt.hp.quniform(name, -0.5, size - 0.5, 1)
    return hyperopt.hp.randint(name, size)


def _document(number: int, values: dict[str, float], loss: float | None) -> dict[str, Any]:
    return {
        "tid": number,
        "state": hyperopt.JOB_STATE_DONE,
        "exp_key": None,
        "result": {"loss": loss},
        "misc": {
            "tid": number,
            "idxs": {name: [number] for name in values},
            "vals": {name: [value] for name, value in values.items()},
        },
    }
