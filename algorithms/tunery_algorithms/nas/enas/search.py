"""ENAS as an algorithm: learn from the trials that have finished, then draw untried architectures."""

import itertools
import math
from collections.abc import Iterator, Sequence, Set
from typing import TYPE_CHECKING

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Search, Shortfall
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import State
from tunery_algorithms.nas.enas.architecture import (
    ARCHITECTURE,
    NN_CONFIG,
    Architecture,
    architecture_count,
    assignments,
    following,
    parse_architecture,
)
from tunery_algorithms.nas.enas.settings import EnasSettings
from tunery_algorithms.nas.enas.shape import Shape
from tunery_algorithms.nas.space import every_operation, nas_faults
from tunery_algorithms.settings import setting_fault

if TYPE_CHECKING:
    from tunery_algorithms.nas.enas.policy import Policy

# The weights are kept in the experiment's status, and Kubernetes stores no object above 1.5 MiB.
_MOST_WEIGHTS = 400_000
_DRAWS = 64


class Enas(Algorithm[EnasSettings]):
    """Architecture search by an LSTM controller that learns from each trial's result."""

    settings_model = EnasSettings
    searches_architectures = True

    @classmethod
    def assigned_names(cls, parameter_names: Sequence[str]) -> Sequence[str]:
        return ARCHITECTURE, NN_CONFIG

    @classmethod
    def check(cls, search: Search[EnasSettings]) -> Iterator[Fault]:
        nas, hidden = search.definition.nas, search.settings.controller_hidden_size
        assert nas is not None
        if faults := list(nas_faults(nas)):
            yield from faults
            return
        shape = Shape(nas.num_layers, len(every_operation(nas)), hidden)
        if shape.weight_count > _MOST_WEIGHTS:
            sizes = itertools.count(1)
            too_large = next(
                size for size in sizes if shape._replace(hidden=size).weight_count > _MOST_WEIGHTS
            )
            message = f"must be below {too_large} for the controller to fit into a status, got {hidden}"
            yield setting_fault(search.definition.algorithm, "controller_hidden_size", message)

    def suggest(self, batch: Batch) -> Reply:
        from tunery_algorithms.nas.enas.policy import Policy

        nas = self.search.definition.nas
        assert nas is not None
        operations = every_operation(nas)
        shape = Shape(nas.num_layers, len(operations), self.settings.controller_hidden_size)
        taken, results = self._read_history(shape)
        policy = Policy(shape, self.settings, self.search.stream("controller").getrandbits(64))
        policy.learn(results, batch.abandoned)

        count = architecture_count(shape.layers, shape.operations)
        proposals: list[Proposal] = []
        shortfall = None
        for index in itertools.takewhile(lambda _: not batch.abandoned(), batch.indices):
            may_repeat = self.settings.allow_duplicates or len(taken) >= count
            if may_repeat and batch.accepts_fewer and not self.settings.allow_duplicates:
                shortfall = Shortfall(True, f"every architecture has been suggested ({count} in all)")
                break
            architecture = self._draw(policy, index, frozenset() if may_repeat else taken, shape)
            taken.add(architecture)
            proposals.append(Proposal(assignments(architecture, nas, operations)))
        return Reply(proposals, {"controller_state": policy.state} if policy.state else {}, shortfall)

    def _read_history(self, shape: Shape) -> tuple[set[Architecture], list[tuple[Architecture, float]]]:
        """Every architecture that was tried; and the losses, oldest first, with infinity for a failure."""
        taken = set()
        results = []
        for record in self.history:
            text = record.trial.assignments.get(ARCHITECTURE, "")
            if architecture := parse_architecture(text, shape.layers, shape.operations):
                taken.add(architecture)
                if record.trial.state not in (State.PENDING, State.KILLED):
                    results.append((architecture, math.inf if record.loss is None else record.loss))
        return taken, results

    def _draw(self, policy: "Policy", index: int, taken: Set[Architecture], shape: Shape) -> Architecture:
        rng = self.search.stream(index)
        for count in (1, _DRAWS):
            for architecture in policy.sample(count, rng.getrandbits(64)):
                if architecture not in taken:
                    return architecture
        # All that the controller favours has been tried, so take a near relative.
        while architecture in taken:
            architecture = following(architecture, shape.operations)
        return architecture
