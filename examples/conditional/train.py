"""Trains a small network on the digits data. Each optimizer is given only its own options."""

import argparse

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--optimizer", choices=["sgd", "adam"], required=True)
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--momentum", type=float, default=0.9)
parser.add_argument("--beta2", type=float, default=0.999)
options = parser.parse_args()

pixels, digits = load_digits(return_X_y=True)
images, test_images, labels, test_labels = train_test_split(pixels / 16, digits, random_state=0)
network = MLPClassifier(
    solver=options.optimizer,
    learning_rate_init=options.lr,
    momentum=options.momentum,
    beta_2=options.beta2,
    random_state=0,
)
for _ in range(10):
    network.partial_fit(images, labels, classes=range(10))
print(f"accuracy={network.score(test_images, test_labels):.5f}")
