"""From the results that fit in each source, those that a warm start stores, and what to say of the rest."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_EARLIER_BYTES, MAX_EARLIER_RESULTS
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.scalars import shown
from tunery.spec.model.search_options import EarlierResult
from tunery.spec.search.definition import search_definition
from tunery.spec.search.selector import VALUES_NAMED, Candidate, Selector
from tunery_algorithms.faults import Fault
from tunery_algorithms.scoring.ranking import ranks
from tunery_algorithms.scoring.score import score_of

PATH = "spec.warmStart"

_LONGEST_SOURCE = 80


class Selection(NamedTuple):
    results: list[EarlierResult]
    note: str
    """What was left out, and why; empty if there is nothing to say but how many were taken."""
    faults: Sequence[Fault] = ()
    """Why no new search may learn from these results: they ran under different settings."""


def select(experiment: Experiment, selectors: Sequence[Selector], field: str) -> Selection:
    """Each result once, and as many as may be stored. Raises InvalidDocument if none fits."""
    if not any(each.count for each in selectors):
        raise InvalidDocument([Fault(f"{PATH}.{field}", _without_results(each)) for each in selectors])
    shortlists = [each.shortlisted() for each in selectors]
    distinct = _distinct(shortlists)
    results: list[EarlierResult] = []
    told, remarks, sources = [], [], set[str]()
    is_whole = True
    for selector, shortlist, new, kept in zip(
        selectors, shortlists, distinct, _within_limits(experiment, distinct), strict=True
    ):
        left_out, repeated = _reasons(selector), len(shortlist) - len(new)
        if repeated and not new and not left_out:
            continue
        left_out += [f"{repeated} that it has already"] * bool(repeated)
        if crowded_out := selector.count - repeated - len(kept):
            left_out.append(f"{crowded_out} of the worse ones, for room")
        is_whole = is_whole and bool(kept) and not left_out
        leaves = f", and leaves out {', '.join(left_out)}" * bool(left_out)
        told.append(f"takes {len(kept)} from {selector.source}{leaves}")
        remarks += [*selector.remarks, *_unsearched(selector)]
        source = _distinct_name(selector.source, sources)
        sources.add(source)
        results += (EarlierResult(parameters=dict(p), metrics=dict(m), source=source) for p, m in kept)
    note = "; ".join([f"the warm start {'; it '.join(told)}", *remarks])
    return Selection(results, "" if is_whole and not remarks else note, _mixed_settings(selectors))


def _reasons(selector: Selector) -> list[str]:
    reasons = selector.left_out.most_common()
    others = sum(number for _, number in reasons[8:])
    return [f"{number} {reason}" for reason, number in reasons[:8]] + [f"{others} others"] * bool(others)


def _without_results(selector: Selector) -> str:
    reasons = ", ".join(_reasons(selector))
    return (
        f"{selector.source} has {f'no result that fits this search: {reasons}' if reasons else 'no results'}"
    )


def _distinct_name(source: str, taken: set[str]) -> str:
    """Two sources may be called the same, such as the files of two experiments in a chain."""
    source = source[-_LONGEST_SOURCE:]
    names = (f"{source} ({number})" if number > 1 else source for number in count(1))
    return next(name for name in names if name not in taken)


def _distinct(sources: Sequence[list[Candidate]]) -> list[list[Candidate]]:
    """Without what an earlier source has. A result that one source has twice did happen twice."""
    seen: Counter[Hashable] = Counter()
    distinct = []
    for results in sources:
        own: Counter[Hashable] = Counter()
        new = []
        for parameters, metrics in results:
            key = frozenset(parameters.items()), tuple(map(float, metrics.values()))
            own[key] += 1
            if own[key] > seen[key]:
                new.append((parameters, metrics))
        seen |= own
        distinct.append(new)
    return distinct


def _unsearched(selector: Selector) -> list[str]:
    varying = [name for name, values in sorted(selector.dropped.items()) if len(values) > 1]
    if not varying or not selector.is_other_tools:
        return []
    return [
        f"its results from {selector.source} also differ in {', '.join(varying)[:200]}, which this search "
        "lacks: state a value under warmStart.keep to take only the results with it, or list the name under "
        "warmStart.ignore"
    ]


def _mixed_settings(selectors: Sequence[Selector]) -> list[Fault]:
    own = [each for each in selectors if not each.is_other_tools]
    faults = []
    for name in sorted({name for each in own for name in each.dropped}):
        having = [each for each in own if each.dropped.get(name)]
        texts = list({key: text for each in having for key, text in each.dropped[name].items()}.values())
        if len(texts) < 2:
            continue
        listed = ", ".join(map(shown, texts[:VALUES_NAMED])) + ", ..." * (len(texts) > VALUES_NAMED)
        where = " and ".join(dict.fromkeys(each.source for each in having))
        message = (
            f"{name} is not in this search, and varies in {where} ({listed}), so those results cannot be "
            "compared: state the value that your trials run with, as in "
            f"keep: {{{name}: {shown(texts[0])}}}. "
            "If it makes no difference, list it under warmStart.ignore. In Python, `warm_start_keep` takes "
            "the value, or `...` for any"
        )
        faults.append(Fault(f"{PATH}.keep", message))
    return faults


def stored_size(results: Iterable[Candidate]) -> int:
    return len(json.dumps([{"parameters": values, "metrics": metrics} for values, metrics in results]))


def _within_limits(experiment: Experiment, sources: Sequence[list[Candidate]]) -> list[list[Candidate]]:
    """The sources share the room evenly, since their values need not be comparable."""
    definition = search_definition(experiment)
    orders = []
    for results in sources:
        scores = (score_of(metrics, definition.terms, definition.constraints) for _, metrics in results)
        orders.append(sorted(range(len(results)), key=ranks(list(filter(None, scores))).__getitem__))
    room = min(sum(map(len, sources)), MAX_EARLIER_RESULTS)
    while True:
        shares = _shares(list(map(len, sources)), room)
        kept = [
            [results[at] for at in _best_and_sample(order, share)]
            for results, order, share in zip(sources, orders, shares, strict=True)
        ]
        if room == 1 or stored_size(each for results in kept for each in results) <= MAX_EARLIER_BYTES:
            return kept
        room = room * 9 // 10


def _shares(sizes: Sequence[int], room: int) -> list[int]:
    shares = [0] * len(sizes)
    for done, at in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[at] = min(sizes[at], room // (len(sizes) - done))
        room -= shares[at]
    return shares


def _best_and_sample(order: Sequence[int], size: int) -> list[int]:
    """Half are the best ones, and half an even sample of the others."""
    best, others = order[: (size + 1) // 2], order[(size + 1) // 2 :]
    return sorted([*best, *(others[turn * len(others) // (size // 2)] for turn in range(size // 2))])
