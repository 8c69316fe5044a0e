"""The Experiment and Trial documents: their fields, types and defaults."""
