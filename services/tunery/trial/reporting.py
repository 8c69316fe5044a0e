"""Reports metrics from inside a trial.

This file's text is sent to clusters, where it runs under another package's name and on Python 3.9.
"""

from __future__ import annotations

import json
import math
import os
import sys

from ..errors import InvalidInput

MARKER = "tunery-report "
RETURNED = "returned:"

reported: dict[str, object] = {}
"""The last value of each name that this process has reported."""

_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "HOROVOD_RANK", "SLURM_PROCID", "LOCAL_RANK")
MAX_METRICS = 100


class InvalidReport(InvalidInput, TypeError, ValueError):
    """Also what Python raises for a wrong argument, since a training script may catch only that."""


def report(metrics: dict[str, object] | None = None, /, *, step: int | None = None, **named: object) -> None:
    """Record one point of each metric: `report(loss=0.3)`, or `report({"val/loss": 0.3}, step=7)`.

    A value is a number, a one-element tensor or array, or text. `step` is recorded as the metric `step`.
    In a distributed job only rank 0 reports. Outside a trial, the values are printed.
    """
    if metrics is not None and not hasattr(metrics, "keys"):
        raise InvalidReport(f"report needs the metric's name, as in report(loss={metrics!r:.40})")
    given = {**({} if step is None else {"step": step}), **(metrics or {}), **named}
    values = {str(name): plain_value(name, value) for name, value in given.items()}
    if len(values) > MAX_METRICS:
        raise InvalidReport(f"report takes at most {MAX_METRICS} metrics a call, got {len(values)}")
    reported.update(values)
    if not values or not _is_leader():
        return
    collector = os.environ.get("TUNERY_COLLECTOR")
    line = f"{MARKER}{json.dumps(values)}\n".encode()
    if collector is None:
        print(" ".join(f"{name}={value}" for name, value in values.items()), flush=True)
    elif collector == "StdOut":
        # Past `sys.stdout`, which a logger may have replaced, and in one write, so that nothing cuts in.
        sys.stdout.flush()
        os.write(1, line)
    elif collector == "File":
        with open(os.environ["TUNERY_METRICS_PATH"], "ab", buffering=0) as file:
            file.write(line)
    else:
        from .pushing import push

        push({name: str(value) for name, value in values.items()})


def plain_value(name: str, value: object) -> int | float | str:
    if isinstance(value, str):
        return value
    try:
        if hasattr(value, "__index__") and not hasattr(value, "shape"):
            return int(value.__index__())
        number = value.item() if hasattr(value, "item") else value
        number = int(number) if isinstance(number, int) else float(number)  # type: ignore[arg-type]
    except (TypeError, ValueError, RuntimeError):
        raise InvalidReport(f"the metric {name} must be one number or text, got {value!r:.80}") from None
    return number if math.isfinite(number) else str(number)


def _is_leader() -> bool:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return bool(distributed.get_rank() == 0)
    for variable in _RANK_VARIABLES:
        if os.environ.get(variable, "").isdecimal():
            return int(os.environ[variable]) == 0
    config = json.loads(os.environ.get("TF_CONFIG") or "{}")
    if task := config.get("task"):
        leader = next((role for role in ("chief", "master") if role in config.get("cluster", {})), "worker")
        return bool(task.get("type") == leader and not task.get("index"))
    return True
