"""Hyperparameter tuning and architecture search, on a laptop and on Kubernetes."""

from tunery.version import __version__

__all__ = ["__version__"]
