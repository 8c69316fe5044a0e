"""Classifies the digits by their nearest neighbours among a few principal components."""

import argparse

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--neighbours", type=int, required=True)
parser.add_argument("--components", type=int, required=True)
parser.add_argument("--weights", default="uniform")
options = parser.parse_args()

model = make_pipeline(
    PCA(options.components, random_state=0), KNeighborsClassifier(options.neighbours, weights=options.weights)
)
print(f"accuracy={cross_val_score(model, *load_digits(return_X_y=True), cv=3).mean():.5f}")
