"""Hyperparameter tuning and architecture search, on a laptop and on Kubernetes."""

from tunery.version import __version__

TYPE_CHECKING = False  # Importing `typing` would treble the time that `import tunery` takes.
if TYPE_CHECKING:
    from tunery import callbacks
    from tunery.errors import InvalidInput, NotFound, PermanentError, Refused, TemporaryError, TuneryError
    from tunery.sdk.client import Client
    from tunery.sdk.optimizer import Optimizer, Suggestion
    from tunery.sdk.results import Result, TrialResult, TuningFailed
    from tunery.sdk.space import choice, integer, log_normal, log_uniform, normal, uniform
    from tunery.sdk.tuning import tune
    from tunery.trial.context import checkpoint_dir, params, trial_dir
    from tunery.trial.reporting import report

__all__ = [
    "Client",
    "InvalidInput",
    "NotFound",
    "Optimizer",
    "PermanentError",
    "Refused",
    "Result",
    "Suggestion",
    "TemporaryError",
    "TrialResult",
    "TuneryError",
    "TuningFailed",
    "__version__",
    "callbacks",
    "checkpoint_dir",
    "choice",
    "integer",
    "log_normal",
    "log_uniform",
    "normal",
    "params",
    "report",
    "trial_dir",
    "tune",
    "uniform",
]

# A training script pays only for what it uses: `report` needs nothing but the standard library.
_MODULES = {
    "errors": ("InvalidInput", "NotFound", "PermanentError", "Refused", "TemporaryError", "TuneryError"),
    "sdk.client": ("Client",),
    "sdk.optimizer": ("Optimizer", "Suggestion"),
    "sdk.results": ("Result", "TrialResult", "TuningFailed"),
    "sdk.space": ("choice", "integer", "log_normal", "log_uniform", "normal", "uniform"),
    "sdk.tuning": ("tune",),
    "trial.context": ("checkpoint_dir", "params", "trial_dir"),
    "trial.reporting": ("report",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "callbacks":
            return __import__("tunery.callbacks").callbacks
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(__import__(f"tunery.{module}", fromlist=[name]), name)
                return globals()[name]
        raise AttributeError(f"module 'tunery' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
