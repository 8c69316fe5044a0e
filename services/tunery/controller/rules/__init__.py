"""What to start, stop and conclude, as pure functions."""
