"""Steering from the page, with the operations of the command line."""
