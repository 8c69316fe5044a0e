"""DARTS. The search itself runs inside the trial, which is handed the space and the settings."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import Field

from tunery_algorithms.algorithm import Algorithm, Batch, Proposal, Reply, Search, Shortfall
from tunery_algorithms.definition import NasDefinition
from tunery_algorithms.faults import Fault
from tunery_algorithms.nas.space import OrNone, nas_faults, parameter_values, single_quoted_json
from tunery_algorithms.sampler import SamplerSettings

_SETTINGS, _NUM_LAYERS, _SEARCH_SPACE = "algorithm-settings", "num-layers", "search-space"


class DartsSettings(SamplerSettings):
    num_epochs: OrNone[int] = Field(50, ge=1, description="Epochs of search.")
    w_lr: OrNone[float] = Field(0.025, ge=0, description="The weights' first learning rate.")
    w_lr_min: OrNone[float] = Field(0.001, ge=0, description="The weights' last learning rate.")
    w_momentum: OrNone[float] = Field(0.9, ge=0, description="The weights' momentum.")
    w_weight_decay: OrNone[float] = Field(3e-4, ge=0, description="The weights' decay.")
    w_grad_clip: OrNone[float] = Field(5.0, ge=0, description="The largest norm of the weights' gradient.")
    alpha_lr: OrNone[float] = Field(3e-4, ge=0, description="The architecture's learning rate.")
    alpha_weight_decay: OrNone[float] = Field(1e-3, ge=0, description="The architecture's decay.")
    batch_size: OrNone[int] = Field(128, ge=1, description="Examples in a batch.")
    num_workers: OrNone[int] = Field(4, ge=0, description="Processes that load data.")
    init_channels: OrNone[int] = Field(16, ge=1, description="Channels of the first cell.")
    print_step: OrNone[int] = Field(50, ge=1, description="Steps between lines of progress.")
    num_nodes: OrNone[int] = Field(4, ge=1, description="Nodes in a cell.")
    stem_multiplier: OrNone[int] = Field(3, ge=1, description="The stem's channels over init_channels.")


class Darts(Algorithm[DartsSettings]):
    """Differentiable architecture search, run within one trial."""

    settings_model = DartsSettings
    searches_architectures = True

    @classmethod
    def assigned_names(cls, parameter_names: Sequence[str]) -> Sequence[str]:
        return _SETTINGS, _NUM_LAYERS, _SEARCH_SPACE

    @classmethod
    def check(cls, search: Search[DartsSettings]) -> Iterable[Fault]:
        assert search.definition.nas is not None
        return nas_faults(search.definition.nas)

    def suggest(self, batch: Batch) -> Reply:
        nas = self.search.definition.nas
        assert nas is not None
        assignments = {
            _SETTINGS: single_quoted_json(self._settings_for_trial()),
            _SEARCH_SPACE: single_quoted_json(list(dict.fromkeys(_operation_names(nas)))),
            _NUM_LAYERS: str(nas.num_layers),
        }
        proposals = [Proposal(assignments)] * len(batch.indices)
        if self.settings.allow_duplicates or not batch.accepts_fewer:
            return Reply(proposals)
        tried = any(record.trial.assignments == assignments for record in self.history)
        kept = proposals[: 0 if tried else 1]
        message = "darts searches within one trial; set allow_duplicates to repeat it"
        return Reply(kept, shortfall=Shortfall(True, message) if len(kept) < len(proposals) else None)

    def _settings_for_trial(self) -> dict[str, Any]:
        """Defaults are numbers, and what the user set stays text."""
        values = self.settings.model_dump(exclude=set(SamplerSettings.model_fields))
        for name, text in self.search.definition.algorithm.settings:
            if name != "allow_duplicates":
                values[name] = None if text == "None" else text
        return values


def _operation_names(nas: NasDefinition) -> Iterator[str]:
    for operation in nas.operations:
        values = parameter_values(operation)
        if operation.type == "skip_connection" or not values:
            yield operation.type
        else:
            sizes = values.get("filter_size") or next(iter(values.values()))
            yield from (f"{operation.type}_{size}x{size}" for size in sizes)
