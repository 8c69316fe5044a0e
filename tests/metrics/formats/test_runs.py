import random
import re
from datetime import UTC, datetime

from tunery.metrics.formats import lines
from tunery.metrics.formats.lines import LineParser
from tunery.spec.model.collector import MetricsCollectorSpec

RECEIVED = datetime(2030, 1, 1, tzinfo=UTC)
USUAL = [
    "loss=0.#\n",
    "loss=##.#\r\n",
    "epoch=# loss=0.# f#=0.#\n",
    "step #,### é loss: 0.#  f1: 0.#\n",
    "    loss = 0.#\n",
    "loss 0.#\n",
    "loss  0.#\n",
    "val loss: 0.#\n",
    "2030-01-1#T12:00:0#Z loss=0.#\n",
    "#it [0#:00, 1it/s, loss=0.#]\n",
    "#it [#0:00] loss=0.#\n",
]
OTHERS = [
    "\n",
    "saving\n",
    "Validation\n",
    "loss=#0%\n",
    "loss=#ms\n",
    "loss:\n",
    "0.#\n",
    "loss=0.#\r",
    "\x1b[1mloss=0.#\x1b[0m\n",
    "epoch  loss  f1\n1      0.#   0.#\n",
    "\rEpoch #:  50%|#| 1/2 [00:00, loss=0.#]",
    "Epoch 1/2\n",
    '  File "f.py", line 1\n',
    "Package  Version\npip   1.2.3\n",
    'tunery-report {"f1": 0.#}\n',
]


def output(draws):
    usual, others = draws.sample(USUAL, 2), draws.sample(OTHERS, 2)
    templates = [draws.choice(others if draws.random() < 0.1 else usual) for _ in range(30)]
    return re.sub("#", lambda _: draws.choice("011112"), "".join(templates) + "\n").encode()


def test_runs_give_the_points_and_the_state_that_single_lines_give(monkeypatch):
    in_runs, read_run = [], lines.read_run
    monkeypatch.setattr(lines, "read_run", lambda *given: in_runs.append(read_run(*given)) or in_runs[-1])
    monkeypatch.setattr(lines, "_BYTES_A_DENSE_POINT", 1)
    for seed in range(100):
        draws = random.Random(seed)
        quick, slow = (LineParser(MetricsCollectorSpec(), ["loss", "f1"]) for _ in range(2))
        for _ in range(2):
            data = output(draws)
            quick._is_dense, slow._is_dense = True, False
            assert quick.parse(data, RECEIVED) == slow.parse(data, RECEIVED), seed
            assert quick.state() == slow.state(), seed
    assert sum(run.lines for run in in_runs) > 500
