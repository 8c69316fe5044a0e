"""How an experiment behaves: pure decisions, the reconcile loop, and what a backend must offer."""
