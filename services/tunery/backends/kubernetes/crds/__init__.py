"""The chart's CustomResourceDefinitions, generated from the models. `make crds` writes them."""
