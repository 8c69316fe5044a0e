"""Real experiments under random faults, judged by what their trials wrote down."""
