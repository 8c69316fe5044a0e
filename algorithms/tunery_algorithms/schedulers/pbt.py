"""Population based training.

Suggestion number i trains member i mod n_population for one more round. A member that kept up in the round
before carries on from its own checkpoint. One that fell behind, or failed, takes over the checkpoint of one
of the best, and their parameters with a change.
"""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import NamedTuple

from pydantic import Field

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Search, Shortfall
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.history import Record, State, Trial
from tunery_algorithms.sampler import untried_point
from tunery_algorithms.settings import SeededSettings, setting_fault
from tunery_algorithms.space import Point
from tunery_algorithms.space.dimensions import Coordinate, Dimension, Range
from tunery_algorithms.text import did_you_mean

GENERATION_LABEL = "pbt.suggestion.katib.kubeflow.org/generation"
PARENT_LABEL = "pbt.suggestion.katib.kubeflow.org/parent"
INDEX_LABEL = "tunery/pbt-index"

_NAME_ENDING = re.compile(r"-g([0-9]{1,10})-([0-9]{1,10})-[0-9a-f]{8}\Z")
_LONGEST_NAME = 63
_LONGEST_MOVE = 0.25


class PbtSettings(SeededSettings):
    suggestion_trial_dir: str = Field(description="The folder in which a trial finds and leaves checkpoints.")
    n_population: int = Field(ge=5, description="How many models are trained side by side.")
    truncation_threshold: float = Field(
        ge=0, le=1, description="The share of the population that is replaced in each round; half at most."
    )
    resample_probability: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The chance that a replacement draws a parameter anew. Unset, it scales by 0.8 or 1.2.",
    )
    inherited_parameters: str = Field(
        "",
        description="Names, with commas between, that a replacement never changes, such as a layer's width.",
    )

    @property
    def inherited(self) -> list[str]:
        return [name for each in self.inherited_parameters.split(",") if (name := each.strip())]


class _Parent(NamedTuple):
    """A finished trial with a result."""

    loss: float
    name: str
    point: Point
    generation: int


class Pbt(Algorithm[PbtSettings]):
    """Population based training: tunes a schedule while it trains, from checkpoint to checkpoint."""

    settings_model = PbtSettings
    uses_checkpoints = True

    @classmethod
    def check(cls, search: Search[PbtSettings]) -> Iterator[Fault]:
        folder = search.settings.suggestion_trial_dir
        if not (folder.startswith("/") and folder.strip("/.")):
            message = f"needs an absolute path below /, such as /checkpoint, got {folder[:60]!r}"
            yield setting_fault(search.definition.algorithm, "suggestion_trial_dir", message)
        names = [parameter.name for parameter in search.definition.parameters]
        for name in [each for each in search.settings.inherited if each not in names][:1]:
            hint = did_you_mean(name, names) or f"; choose from {', '.join(names)}"
            message = f"must name parameters, with commas between, got {name[:60]!r}{hint}"
            yield setting_fault(search.definition.algorithm, "inherited_parameters", message)

    def suggest(self, batch: Batch) -> Reply:
        size = self.settings.n_population
        if not batch.accepts_fewer and batch.indices.start == 0:
            self._check_parallelism()
        # Waiting cannot help a caller that insists on two rounds of one member at once.
        can_wait = batch.accepts_fewer or len(batch.indices) <= size
        trials, rounds = self._population(batch.indices.start)
        taken = set(self.history.points)
        proposals: list[Proposal] = []
        for index in batch.indices:
            previous = trials.get(index - size)
            busy = index - size in batch.indices or (previous and previous.trial.state is State.PENDING)
            if busy and can_wait:
                awaited = previous.trial.name if previous else "a trial that is starting"
                message = f"the next member of the population of {size} carries on from {awaited}"
                return Reply(proposals, shortfall=Shortfall(exhausted=False, message=message))

            rng = self.search.stream(index)
            latest = max((each for each in rounds if each < index // size), default=None)
            if latest is None:
                parent, point = None, untried_point(self.space, taken, rng) or self.space.draw(rng)
                taken.add(point)
            else:
                parent, point = self._select_parents(previous, rounds[latest], rng)
            proposals.append(self._proposal(index, point, parent, batch))
        return Reply(proposals)

    def _check_parallelism(self) -> None:
        size, parallel = self.settings.n_population, self.search.definition.parallel_trials
        if parallel > size:
            message = (
                f"under Katib's controller, pbt needs at most n_population, {size}, got {parallel}; "
                "a member cannot train two rounds at once"
            )
            raise InvalidSearch([Fault("spec.parallelTrialCount", message)])

    def _population(self, first_index: int) -> tuple[dict[int, Record], dict[int, list[_Parent]]]:
        """The trials by suggestion index, and each round's possible parents, best first."""
        places = [(record, *_place(record.trial)) for record in self.history]
        ours = {index for _, index, _ in places}
        # Trials from elsewhere fill the gaps; any more than that compete in the first round.
        gaps = itertools.filterfalse(ours.__contains__, range(first_index))
        trials: dict[int, Record] = {}
        rounds: defaultdict[int, list[_Parent]] = defaultdict(list)
        for record, stated, generation in places:
            index = next(gaps, None) if stated is None else stated
            if index is not None:
                trials[index] = record
            if record.loss is not None and record.point is not None and record.trial.name:
                parent = _Parent(record.loss, record.trial.name, record.point, generation)
                rounds[(index or 0) // self.settings.n_population].append(parent)
        return trials, {number: sorted(parents) for number, parents in rounds.items()}

    def _select_parents(
        self, previous: Record | None, ranked: list[_Parent], rng: Random
    ) -> tuple[_Parent, Point]:
        """Members are ranked within a round, since one that has trained longer would win for that alone."""
        threshold = self.settings.truncation_threshold
        replaced = min(max(1, round(threshold * len(ranked))), len(ranked) // 2) if threshold else 0
        for survivor in ranked[: len(ranked) - replaced]:
            if previous is not None and survivor.name == previous.trial.name:
                return survivor, survivor.point
        parent = rng.choice(ranked[: max(1, replaced)])
        pairs = zip(self.space.dimensions, parent.point, strict=True)
        return parent, tuple(self._explore(dimension, coordinate, rng) for dimension, coordinate in pairs)

    def _explore(self, dimension: Dimension, coordinate: Coordinate, rng: Random) -> Coordinate:
        if dimension.name in self.settings.inherited:
            return coordinate
        chance = self.settings.resample_probability
        if chance is None and dimension.ordered:
            return _perturbed(dimension, coordinate, rng)
        # A category cannot be scaled, so it is drawn anew half of the time.
        redrawn = rng.random() < (0.5 if chance is None else chance)
        return dimension.from_unit(rng.random()) if redrawn else coordinate

    def _proposal(self, index: int, point: Point, parent: _Parent | None, batch: Batch) -> Proposal:
        """Katib never sends labels back, so for its controller the name says what they do."""
        generation, parent_name = (parent.generation + 1, parent.name) if parent else (0, "")
        labels = {GENERATION_LABEL: str(generation), INDEX_LABEL: str(index)}
        if parent:
            labels[PARENT_LABEL] = parent_name
        name = "" if batch.accepts_fewer else self._name(index, generation, parent_name, batch.scope)
        return Proposal(self.space.assignments(point), name, labels, parent_name)

    def _name(self, index: int, generation: int, parent_name: str, scope: str) -> str:
        # With the parent in the hash, a request that is retried on a newer history cannot meet a folder
        # that was copied from another parent.
        identity = (scope, self.search.definition.name, self.search.seed, index, parent_name)
        ending = f"-g{generation}-{index}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:8]}"
        return self._name_stem[: _LONGEST_NAME - len(ending)].rstrip("-") + ending

    @cached_property
    def _name_stem(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.search.definition.name.lower()).lstrip("-") or "pbt"


def _place(trial: Trial) -> tuple[int | None, int]:
    """The trial's suggestion index, if PBT suggested it, and its generation."""
    if ending := _NAME_ENDING.search(trial.name):
        return int(ending[2]), int(ending[1])
    return _count(trial.labels.get(INDEX_LABEL, "")), _count(trial.labels.get(GENERATION_LABEL, "")) or 0


def _count(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= 10 else None


def _perturbed(dimension: Dimension, coordinate: Coordinate, rng: Random) -> Coordinate:
    """The value times 0.8 or 1.2. Where that would change nothing, the next value up or down."""
    factor = rng.choice((0.8, 1.2))
    direction = 1 if factor > 1 else -1
    if isinstance(dimension, Range):
        number = dimension.number(coordinate)
        direction = -direction if number < 0 else direction
        low, high = (dimension.number(dimension.from_unit(end)) for end in (0, 1))
        if number and low < number * factor < high:
            moved = dimension.nearest(number * factor)
        else:
            moved = _part_of_the_way(dimension, coordinate, direction, rng)
        if dimension.size is None or moved != coordinate:
            return moved
    return min(max(coordinate + direction, 0), (dimension.size or 1) - 1)


def _part_of_the_way(dimension: Range, coordinate: Coordinate, direction: int, rng: Random) -> Coordinate:
    """Towards a bound, or away from one that it has all but reached. Clipping would pile values up there."""
    quantile = dimension.to_unit(coordinate)
    room = 1 - quantile if direction > 0 else quantile
    if room < _LONGEST_MOVE / 100:
        direction, room = -direction, 1 - room
    return dimension.from_unit(quantile + direction * rng.uniform(0.1, 0.9) * min(room, _LONGEST_MOVE))
