"""Callbacks that report a framework's evaluations, and end its training when the trial is stopped early.

Each imports its framework when it is first named. The text of these files is sent to clusters, where it runs
under another package's name and on Python 3.9.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .keras import KerasCallback
    from .lightgbm import LightGBMCallback
    from .lightning import LightningCallback
    from .transformers import TransformersCallback
    from .xgboost import XGBoostCallback

__all__ = [
    "KerasCallback",
    "LightGBMCallback",
    "LightningCallback",
    "TransformersCallback",
    "XGBoostCallback",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"tunery.callbacks has no {name!r}; it has {', '.join(__all__)}")
        callback = getattr(import_module("." + name.removesuffix("Callback").lower(), __package__), name)
        # A pickle then holds the public path, the only one that is the same in every image and release.
        callback.__module__ = "tunery.callbacks"
        return callback
