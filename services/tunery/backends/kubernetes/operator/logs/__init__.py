"""Metric points from the pod log API."""
