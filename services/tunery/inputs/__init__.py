"""Digests of the code and the files that a trial's result depends on."""
