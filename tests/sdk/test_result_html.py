"""A result as a notebook shows it."""

import base64
import math
import random
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import tunery


def parsed(result):
    """The page, and its images by their titles."""
    page = ElementTree.fromstring(result._repr_html_().replace('6px 0">', '6px 0"/>'))
    sources = {each.get("alt"): each.get("src").partition(",")[2] for each in page.iter("img")}
    return page, {title: ElementTree.fromstring(base64.b64decode(text)) for title, text in sources.items()}


def rows(page):
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


def told(space, results, **options):
    optimizer = tunery.Optimizer(space, algorithm="random", **options or {"minimize": "loss"})
    for point, result in results:
        optimizer.tell(point, result)
    return optimizer.result


def test_the_table_ranks_the_trials_and_says_which_cannot_win():
    metrics = [{"acc": 0.5, "size": 1}, {"acc": 0.9, "size": 9}, None, {"acc": 0.7, "size": 2}]
    results = [({"n": n}, each) for n, each in enumerate(metrics)]
    result = told({"n": tunery.integer(0, 9)}, results, maximize="acc", constraints={"size": (None, 5)})
    page, images = parsed(result)
    assert rows(page) == [
        ["trial", "state", "acc", "size", "n", ""],
        ["trial-3", "Succeeded", "0.7", "2", "3", "best"],
        ["trial-0", "Succeeded", "0.5", "1", "0", ""],
        ["trial-1", "Succeeded", "0.9", "9", "1", "infeasible"],
        ["trial-2", "Failed", "", "", "2", ""],
    ]
    assert list(images) == ["Best acc so far", "acc against n"]
    *_, dots, stairs, best = (each.get("d") for each in images["Best acc so far"])
    assert (dots, stairs, best) == ("M58 162h0M298 28h0", "M58 162H298V28H298", "M298 28h0")


def test_what_users_wrote_stays_text():
    values = ["<script>alert(1)</script>", '"><img src=x>&']
    page, images = parsed(told({"kind": values}, [({"kind": each}, n) for n, each in enumerate(values)]))
    assert [row[3] for row in rows(page)[1:]] == values
    assert len(images) == len(list(page.iter("img"))) == 2
    assert not [each for tree in (page, *images.values()) for each in tree.iter() if "script" in each.tag]


@pytest.mark.parametrize(
    "losses",
    [
        [],
        [None],
        [math.nan],
        [1],
        [2] * 9,
        [-1.7e308, 1.7e308],
        [0, 5e-324],
        [1, 2, 3, 4, 5, 1e308, math.inf],
    ],
)
def test_any_results_can_be_shown(losses):
    result = told({"n": tunery.integer(0, 9)}, [({"n": n}, each) for n, each in enumerate(losses)])
    page, images = parsed(result)
    assert len(rows(page)[1:]) == len(losses)
    assert bool(images) == bool(result.best_name)


def test_it_stays_small_with_many_trials():
    generator, names = random.Random(0), "abcdefgh"
    space = dict.fromkeys(names, tunery.uniform(0, 1))
    result = told(space, [(dict.fromkeys(names, 0.5), {"loss": 1, "size": 1})], minimize=["loss", "size"])
    experiment, [first] = result._search
    trials = []
    for number in range(10_000):
        *values, loss, size = (generator.random() for _ in range(10))
        trials.append(
            first._replace(
                name=f"trial-{number}",
                parameters=dict(zip(names, map(str, values), strict=True)),
                metrics={"loss": str(loss), "size": str(size)},
                rank=first.rank._replace(losses=(loss, size), number=number),
            )
        )
    listed = [replace(result.best, name=each.name) for each in trials]
    result = replace(result, trials=listed, _search=(experiment, trials))
    page, images = parsed(result)
    assert (len(rows(page)), len(images)) == (11, 9)
    assert len(result._repr_html_()) < 200_000
