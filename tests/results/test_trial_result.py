import asyncio
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.curves import objective, points, scored
from tunery.results.trial_result import score_trial

ACCURACY = objective("maximize", "acc", constraints=[{"metricName": "mem", "max": 10}])
TWO = objective("maximize", "acc", additionalObjectives=[{"type": "minimize", "metricName": "size"}])
LOSS = objective()


def text(result):
    return " ".join([f"@{result.step}", *(f"{each.name}={each.value}" for each in result.metrics)])


@pytest.mark.parametrize(
    ("goal", "lines", "expected"),
    [
        (LOSS, "loss=.9 acc=.5; loss=.1 acc=.99; loss=.5 acc=.7", "@2 loss=.1 acc=.99"),
        (LOSS, "loss=.1 acc=.5; loss=.1 acc=.6", "@1 loss=.1 acc=.5"),
        # Equally often, whichever comes first.
        (LOSS, "loss=.9; acc=.5; loss=.1; acc=.8; loss=.5; acc=.7", "@2 loss=.1 acc=.8"),
        (LOSS, "acc=.5; acc=.8; acc=.7; loss=.9; loss=.1; loss=.5", "@2 loss=.1 acc=.8"),
        # One line counts before the order does.
        (LOSS, "loss=.9; loss=.1 acc=.8; acc=.7", "@2 loss=.1 acc=.8"),
        # At that step; else the last before; else the latest.
        (LOSS, "@500 loss=.9; @1000 loss=.1; @1000 acc=.8; @1500 loss=.5", "@1000 loss=.1 acc=.8"),
        (LOSS, "@1 loss=.9; @1 lr=3; @2 loss=.1; @3 lr=2; @3 loss=.5", "@2 loss=.1 lr=3"),
        (LOSS, "@1 lr=3; @3 lr=2; @1 loss=.9; @2 loss=.1; @3 loss=.5", "@2 loss=.1 lr=3"),
        (LOSS, "@1 loss=.1; @2 loss=.5; test=.3; test=.4; test=.6", "@1 loss=.1 test=.6"),
        (LOSS, "@0.5 loss=.1", "@0.5 loss=.1"),
        # Folds restart their steps, and an epoch may have several evaluations.
        (
            LOSS,
            "@1 loss=.9; @1 acc=1; @2 loss=.8; @1 loss=.1; @1 acc=2; @1 loss=.7; @2 acc=3",
            "@1 loss=.1 acc=2",
        ),
        (LOSS, "@1 loss=.9 acc=1; @1 loss=.1 acc=2; @1 loss=.5 acc=3", "@1 loss=.1 acc=2"),
        # A client that sends no steps, but the step metric.
        (LOSS, "loss=.9 epoch=10; loss=.1 epoch=20", "@20 loss=.1 epoch=20"),
        (LOSS, "loss=.3; loss=nan; loss=-inf", "@1 loss=.3"),
        (LOSS, "loss=nan; loss=inf", "@2 loss=inf"),
        (LOSS, "acc=.5", "@None acc=.5"),
        (ACCURACY, "acc=.95 mem=50; acc=.5 mem=5; acc=.4 mem=1", "@2 acc=.5 mem=5"),
        (ACCURACY, "acc=.95 mem=50; acc=.5 mem=20", "@1 acc=.95 mem=50"),
        (ACCURACY, "acc=.95; acc=.5; mem=5", "@1 acc=.95 mem=5"),
        (TWO, "acc=.9 size=100; acc=.2 size=5", "@2 acc=.2 size=5"),
        (TWO, "@1 acc=.1 size=3; @2 acc=.2 size=4; @3 acc=.3", "@2 acc=.2 size=4"),
        (TWO, "acc=.1 size=3; acc=.2; acc=.3", "@1 acc=.1 size=3"),
        (TWO, "size=3; acc=.1; acc=.2; acc=.3", "@3 acc=.3 size=3"),
        (TWO, "acc=.1 size=3; acc=nan size=4", "@1 acc=.1 size=3"),
        (objective(strategies={"loss": "latest"}), "loss=.1 acc=1; loss=.5 acc=2", "@2 loss=.5 acc=2"),
        (objective(strategies={"loss": "max"}), "loss=.9 acc=1; loss=.5 acc=2", "@1 loss=.9 acc=1"),
        (objective(strategies={"acc": "max"}), "loss=.1 acc=1; loss=.5 acc=2", "@1 loss=.1 acc=2"),
        (
            objective("maximize", "acc", {"mem": "max"}, constraints=[{"metricName": "mem", "max": 10}]),
            "acc=.9 mem=50; acc=.5 mem=5",
            "@1 acc=.9 mem=50",
        ),
        # A returned value stands, with the evaluation that gave it.
        (LOSS, "loss=.1 acc=1; loss=.5 acc=2; returned:loss=.5", "@2 loss=.5 acc=2"),
        (LOSS, "loss=.1 acc=1; loss=.5 acc=2; loss=.1 returned:loss=.1", "@1 loss=.1 acc=1"),
        (LOSS, "loss=.3 acc=1; loss=.5 acc=2; returned:loss=.30000001", "@1 loss=.30000001 acc=1"),
        (LOSS, "loss=.1 acc=1; loss=.5 acc=2; loss=.3 returned:loss=.3", "@None loss=.3 acc=2"),
    ],
)
def test_a_result_is_one_evaluation_with_the_other_metrics_there(goal, lines, expected):
    assert text(scored(goal, points(lines.split("; "))).result) == expected


def test_the_observation_keeps_katibs_three_values():
    [loss] = scored(LOSS, points(["loss=.5", "loss=.1", "loss=.9", "loss=nan"])).observation.metrics
    assert (loss.min, loss.max, loss.latest) == (".1", ".9", "nan")


def test_pushes_that_share_a_whole_second_are_paired_by_their_order():
    pushed = [("00", "loss", ".9"), ("01", "acc", "1"), ("01", "loss", ".1"), ("02", "acc", "2")]
    found = scored(
        LOSS, [(f"2030-01-01T00:00:{second}Z", name, value, None) for second, name, value in pushed]
    )
    assert text(found.result) == "@2 loss=.1 acc=2"


LAYOUTS = {
    "one line": lambda step, acc, mem: [f"acc={acc} mem={mem}"],
    "a line each": lambda step, acc, mem: [f"mem={mem}", f"acc={acc}"],
    "steps": lambda step, acc, mem: [f"@{step} acc={acc}", f"@{step} lr=1", f"@{step} mem={mem}"],
    "folds": lambda step, acc, mem: [f"@{step % 3} acc={acc} mem={mem}"],
}


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(8, 13)), min_size=1, max_size=40),
    st.sampled_from(sorted(LAYOUTS)),
    st.sampled_from([4, 7, 1000]),
    st.booleans(),
)
def test_the_best_feasible_evaluation_is_found_in_any_layout_and_window(curve, layout, window, one_time):
    lines = [line for step, values in enumerate(curve, 1) for line in LAYOUTS[layout](step, *values)]
    stored = points(lines)
    if one_time and layout == "one line":
        stored = [(stored[0][0], *rest) for _, *rest in stored]
    feasible = [each for each in curve if each[1] <= 10]
    best = max(feasible or curve, key=lambda each: each[0])
    step = curve.index(best) + 1

    result = scored(ACCURACY, stored, window).result

    assert [each.value for each in result.metrics[:2]] == list(map(str, best))
    assert (result.step, result.evaluations) == (step % 3 if layout == "folds" else step, len(curve))


@pytest.mark.parametrize("odd", ["0.7", "nan", "-inf", "-1_0", "text"])
def test_a_long_trial_is_read_once_and_only_a_finite_number_can_be_its_best(odd):
    reads = []

    async def pages():
        reads.append(True)
        for n in range(100):
            yield [
                ("t.1", "loss", {0: odd, 40: "0.1", 41: odd, 42: "0.10"}.get(n, "0.5"), None),
                ("t.1", "a", str(n), None),
            ]

    result = asyncio.run(score_trial(LOSS, pages, window_points=10)).result
    assert (text(result), len(reads)) == ("@41 loss=0.1 a=40", 1)


def test_memory_does_not_grow_with_the_number_of_points():
    def peak(count):
        async def pages():
            for start in range(0, count, 100):
                yield [
                    ("t.1", name, str(-n), float(n))
                    for n in range(start, start + 100)
                    for name in ("loss", "a")
                ]

        tracemalloc.start()
        result = asyncio.run(score_trial(LOSS, pages, window_points=200)).result
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert text(result) == f"@{count - 1} loss={1 - count} a={1 - count}"
        return size

    assert peak(10_000) < 1.5 * peak(1_000)
