"""The Kubernetes API: credentials, calls, watches and leader election."""
