"""What an experiment's trials are worth, and what they show together."""
