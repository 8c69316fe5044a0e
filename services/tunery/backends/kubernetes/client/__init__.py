"""The parts of `--kube`: what a user does to a cluster, with the user's own credentials."""
