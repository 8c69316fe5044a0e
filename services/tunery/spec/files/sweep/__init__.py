"""A sweep of Weights & Biases, as a manifest that runs the same program with the same arguments."""
