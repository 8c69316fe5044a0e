"""The controller's backend on a cluster, and the process that runs it."""
