"""Algorithms that also decide how long a trial trains, or from which checkpoint."""
