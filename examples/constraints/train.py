"""Fits a support vector machine to the digits data. Each support vector costs time at every prediction."""

import argparse

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--C", type=float, required=True)
parser.add_argument("--gamma", type=float, required=True)
options = parser.parse_args()

images, test_images, labels, test_labels = train_test_split(*load_digits(return_X_y=True), random_state=0)
machine = SVC(C=options.C, gamma=options.gamma).fit(images, labels)
print(f"accuracy={machine.score(test_images, test_labels):.5f}")
print(f"vectors={len(machine.support_)}")
