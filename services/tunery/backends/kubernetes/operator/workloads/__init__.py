"""A trial's workload: what is created for it, how it is judged, and how it is ended."""
