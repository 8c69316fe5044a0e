"""The Kubernetes backend: custom resources, workloads of any kind, and a suggestion pod per experiment."""
