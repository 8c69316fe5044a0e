"""A user's script. Its arguments are the namespace and the image.

A trial with a depth over 2 never ends, unless its pod began beside a Service named `gate`.
"""

import json
import math
import os
import sys
import time

import tunery
from tunery import report

OFFSET = 0.5


def scaled(depth, shape):
    return math.sqrt(depth) * shape[0]


def train(depth, shape):
    report(loss=scaled(depth, shape) + OFFSET + 1, step=1)
    while depth > 2 and "GATE_SERVICE_HOST" not in os.environ:
        time.sleep(1)
    return scaled(depth, shape) + OFFSET


if __name__ == "__main__":
    result = tunery.tune(
        train,
        {"depth": tunery.integer(1, 4), "shape": [(2, 3)]},
        minimize="loss",
        algorithm="grid",
        max_trials=4,
        parallel=1,
        name="function",
        kube=True,
        namespace=sys.argv[1],
        image=sys.argv[2],
    )
    print(json.dumps([[each.name, each.state, each.params["depth"]] for each in result.trials]))
