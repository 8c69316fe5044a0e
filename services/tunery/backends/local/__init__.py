"""Experiments on this machine: trials are processes, and documents live in SQLite."""
