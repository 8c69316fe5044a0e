"""Bytes to metric points, and points to the DB manager."""
