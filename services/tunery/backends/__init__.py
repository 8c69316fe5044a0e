"""The places where experiments run: this machine, and Kubernetes."""
