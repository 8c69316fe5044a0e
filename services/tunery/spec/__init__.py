"""Experiment and Trial documents: parse, default, validate, render a template."""
