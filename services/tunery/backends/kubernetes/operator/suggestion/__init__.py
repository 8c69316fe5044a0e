"""The pod that serves an experiment's algorithm, and the objects around it."""
