"""The settings of ENAS."""

from pydantic import Field

from tunery_algorithms.nas.space import OrNone
from tunery_algorithms.sampler import SamplerSettings
from tunery_algorithms.settings import carried


class EnasSettings(SamplerSettings):
    controller_hidden_size: int = Field(64, ge=1, description="Units in the LSTM.")
    controller_temperature: OrNone[float] = Field(
        5.0, ge=1e-3, le=1e6, description="Divides the logits. May be None."
    )
    controller_tanh_const: OrNone[float] = Field(
        2.25, gt=0, le=1e3, description="Bounds the logits, so that no choice becomes certain. May be None."
    )
    controller_entropy_weight: OrNone[float] = Field(
        1e-5, ge=0, le=1e6, description="The bonus for varied architectures. May be None."
    )
    controller_baseline_decay: float = Field(
        0.999, ge=0, le=1, description="How slowly the mean reward forgets earlier trials."
    )
    controller_learning_rate: float = Field(5e-5, gt=0, le=1, description="Adam's learning rate.")
    controller_skip_target: float = Field(
        0.4, ge=0, le=1, description="The share of skip connections that the controller is drawn to."
    )
    controller_skip_weight: OrNone[float] = Field(
        0.8, ge=0, le=1e6, description="How strongly it is drawn there. May be None."
    )
    controller_train_steps: int = Field(50, ge=1, le=1000, description="Steps for each finished trial.")
    controller_log_every_steps: int = Field(10, ge=1, description="Steps between debug lines of the loss.")
    controller_state: str = carried("")
