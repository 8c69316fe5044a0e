"""A placeholder for an algorithm that another service implements, so that its search is parsed as usual."""

from collections.abc import Collection
from typing import Self

from tunery_algorithms.algorithm import Algorithm, Batch, Reply
from tunery_algorithms.definition import AlgorithmDefinition, Extension
from tunery_algorithms.settings import ALGORITHM_PATH, Settings


class ForeignSettings(Settings):
    resource_name: str = ""
    """By Katib's convention, the parameter that a scheduler sets itself, whatever range it has."""
    allow_duplicates: bool = True

    @classmethod
    def parse(cls, algorithm: AlgorithmDefinition, path: str = ALGORITHM_PATH) -> Self:
        """Only the service can judge the rest."""
        return cls(resource_name=dict(algorithm.settings).get("resource_name", ""))


class Foreign(Algorithm[ForeignSettings]):
    settings_model = ForeignSettings
    honours = frozenset(Extension)

    @classmethod
    def ignored_parameters(cls, settings: ForeignSettings) -> Collection[str]:
        return (settings.resource_name,)

    def suggest(self, batch: Batch) -> Reply:
        raise TypeError(f"{self.search.definition.algorithm.name} was parsed as another service's algorithm")
