"""Errors and warnings about an experiment of the right shape, and what an edit may change."""
