"""The container that collects a pod's metrics, and the operator's call to it."""
