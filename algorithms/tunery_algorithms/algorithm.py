"""What an algorithm is given, and what it returns."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from tunery_algorithms.definition import Extension, SearchDefinition
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import History
from tunery_algorithms.settings import SeededSettings, Settings
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.initial_points import InitialPoint

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Search(Generic[S]):
    """A definition that has been parsed."""

    algorithm: "type[Algorithm[Any]]"
    definition: SearchDefinition
    space: Space
    settings: S
    seed: int
    initial_points: Sequence[InitialPoint] = ()
    """The parameters' defaults, if there are any, and then `spec.initialPoints`."""

    def stream(self, *key: int | str) -> Random:
        """Random numbers that depend on the seed and the key alone, such as a suggestion's index."""
        if earlier := self.definition.warm_start:
            # Its source may have had the same seed, and so the same first points.
            key = (*key, len(earlier), ascii(earlier[-1].assignments))
        return Random(int.from_bytes(hashlib.sha256(repr((self.seed, *key)).encode()).digest()))


@dataclass(frozen=True)
class Batch:
    """The suggestions that are wanted."""

    indices: range
    """Their numbers, counted from 0 over the whole experiment."""
    accepts_fewer: bool = False
    """If false, the caller gets a proposal for every index, or none: a shortfall makes it ask again later."""
    abandoned: Callable[[], bool] = lambda: False
    """True once the caller has stopped waiting: whatever is returned is then discarded."""
    scope: str = ""
    """Tells this experiment from others of its name. An algorithm that names trials puts it in their hash."""


@dataclass(frozen=True)
class Proposal:
    assignments: Mapping[str, str]
    trial_name: str = ""
    """Left empty, the caller names the trial."""
    labels: Mapping[str, str] = field(default_factory=dict)
    parent: str = ""
    """The trial whose checkpoint this one starts from. Only labels reach the caller, so name it there too."""


@dataclass(frozen=True)
class Shortfall:
    exhausted: bool
    """True if no point will ever follow; false if more may come once running trials finish."""
    message: str


@dataclass(frozen=True)
class Reply:
    proposals: Sequence[Proposal]
    settings: Mapping[str, str] = field(default_factory=dict)
    """State of bounded size that comes back in later requests. Declare each name with `carried`."""
    shortfall: Shortfall | None = None


class Algorithm(ABC, Generic[S]):
    """An instance answers one request, from the search and the history alone.

    `tunery algorithms` shows the first line of a subclass's docstring. Its module is imported for
    validation too, so it imports numpy and other heavy libraries only when it suggests.
    """

    settings_model: ClassVar[type[Settings]] = SeededSettings
    searches_architectures: ClassVar[bool] = False
    """It needs `nasConfig` in place of `parameters`, and its space is empty."""
    uses_checkpoints: ClassVar[bool] = False
    """Each of its trials needs a folder that starts as a copy of its parent's."""
    honours: ClassVar[frozenset[Extension]] = frozenset()
    """A search that uses any other extension is refused."""
    takes_changed_space: ClassVar[bool] = False
    """It goes on well from trials that ran in another space, and when some trials are taken away."""

    def __init__(self, search: Search[S], history: History) -> None:
        self.search = search
        self.space = search.space
        self.settings = search.settings
        self.history = history

    @classmethod
    def wants_curves(cls, *, stops_early: bool) -> bool:
        """Whether each trial, running or ended, comes with its `curve`. Katib's controller sends none."""
        return False

    @classmethod
    def ignored_parameters(cls, settings: S) -> Collection[str]:
        """The parameters that it assigns by itself, which are left out of the space."""
        return ()

    @classmethod
    def resource_values(cls, search: Search[S]) -> Sequence[str]:
        """What it may assign to those, the largest last."""
        return ()

    @classmethod
    def assigned_names(cls, parameter_names: Sequence[str]) -> Sequence[str]:
        """The names in each proposal's assignments, which a trial's template may refer to."""
        return parameter_names

    @classmethod
    def check(cls, search: Search[S]) -> Iterable[Fault]:
        """Whatever else would keep it from serving a search whose space and settings are each valid."""
        return ()

    @classmethod
    def warnings(cls, search: Search[S]) -> Iterable[Fault]:
        """What is valid, but may not do what its author expects."""
        return ()

    def complete(self, stated: InitialPoint, index: int, rng: Random) -> Point:
        """Choose what an enqueued point leaves open. `index` is that of the next suggestion."""
        return stated.completed(self.space, rng)

    @abstractmethod
    def suggest(self, batch: Batch) -> Reply: ...
