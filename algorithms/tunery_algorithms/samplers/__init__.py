"""Algorithms that only choose points."""
