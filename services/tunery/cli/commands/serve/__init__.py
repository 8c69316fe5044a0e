"""Run one of the services."""
