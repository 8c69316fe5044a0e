"""From a trial template and a suggestion to a workload."""
