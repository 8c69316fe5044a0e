"""Grows a random forest on the digits data, and prints how good and how large it is."""

import argparse

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trees", type=int, required=True)
parser.add_argument("--depth", type=int, required=True)
parser.add_argument("--features", type=float, required=True)
options = parser.parse_args()

images, test_images, labels, test_labels = train_test_split(*load_digits(return_X_y=True), random_state=0)
forest = RandomForestClassifier(
    options.trees, max_depth=options.depth, max_features=options.features, random_state=0
).fit(images, labels)
print(f"accuracy={forest.score(test_images, test_labels):.5f}")
print(f"nodes={sum(tree.tree_.node_count for tree in forest.estimators_)}")
