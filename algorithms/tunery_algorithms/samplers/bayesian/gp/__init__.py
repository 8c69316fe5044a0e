"""Tunery's Gaussian-process engine. docs/reference/search.md outlines the method.

It imports only LAPACK and `special` from scipy. `optimize` would add 20 MiB and `stats` 40, and either
would take the service past the 100 MiB that Katib gives its pod.
"""
