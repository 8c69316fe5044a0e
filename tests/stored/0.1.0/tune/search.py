"""A user's script. Its third trial does not end while the file `hold` exists."""

import json
import os
import time
from dataclasses import dataclass

import tunery
from tunery import TuneryError, report, uniform

RATE = tunery.uniform(0.25, 0.5, step=0.25)


@dataclass
class Penalty:
    weight: float = 2.0


def double(x):
    return 2 * x


def square(x):
    return x * x


SHAPES = tunery.choice([double, square, None])
PENALTY = Penalty()


def train(rate, shape):
    if uniform(0.25, 0.5, step=0.25) != RATE or shape not in SHAPES.values:
        raise TuneryError("the trial got other objects than the script has")
    with open("starts", "a") as starts:
        starts.write(f"{rate} {shape and shape.__name__}\n")
    for epoch in (1, 2):
        report(
            loss=PENALTY.weight / epoch + sum([shape(rate) if shape else RATE.high for _ in "a"]), step=epoch
        )
        with open("starts") as starts:
            is_third = len(starts.readlines()) == 3
        while is_third and os.path.exists("hold"):
            time.sleep(0.05)


space = {"rate": RATE, "shape": SHAPES}
result = tunery.tune(
    train, space, minimize="loss", algorithm="grid", max_trials=4, parallel=1, name="halfway"
)
rows = [[each.name, each.state, each.params["rate"], each.metrics["loss"]] for each in result.trials]
print(json.dumps(rows))
