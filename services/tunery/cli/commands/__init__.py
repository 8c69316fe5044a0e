"""Tune hyperparameters and search architectures, on this machine or on Kubernetes."""

# Each module here is a command, named after the module and defined by its function `command`; a package is
# a group of them. `tunery --help` imports them all, so they import what they need inside the function.
