import json

import pytest

from tunery.dashboard.networks import layer_choices, network_of
from tunery.spec.model.trial import Trial

CONFIG = {
    "input_sizes": [8, 8],
    "output_sizes": [10],
    "embedding": {
        "0": {"opt_type": "convolution", "opt_params": {"size": "3", "filters": "16"}},
        "1": {"opt_type": "pooling", "opt_params": {}},
    },
}


def trial(genotype="", **parameters):
    spec = {
        "objective": {"type": "maximize", "objectiveMetricName": "Best-Genotype"},
        "parameterAssignments": [{"name": name, "value": str(value)} for name, value in parameters.items()],
        "runSpec": {},
    }
    status = {"observation": {"metrics": [{"name": "Best-Genotype", "latest": genotype}]}}
    return Trial.model_validate_json(json.dumps({"metadata": {"name": "a"}, "spec": spec, "status": status}))


def outline(graph):
    return [(node["label"], node["inputs"]) for node in graph["nodes"]]


def test_an_enas_layer_reads_the_one_before_it_and_those_that_it_skips_from():
    found = trial(architecture=[[0], [1, 1], [0, 0, 1]], nn_config=CONFIG)
    (graph,) = network_of(found)
    layers = [("convolution", [0]), ("pooling", [0, 1]), ("convolution", [1, 2])]
    assert outline(graph) == [("input", []), *layers, ("output", [3])]
    assert list(layer_choices(found).values()) == ["convolution 3 16", "pooling", "convolution 3 16", "2"]


def test_a_darts_genotype_is_a_chain_or_cells():
    (chain,) = network_of(trial("Genotype(skip, conv)"))
    assert outline(chain) == [("input", []), ("skip", [0]), ("conv", [1]), ("output", [2])]

    cells = "normal=[[('conv',1),('skip',0)]],normal_concat=range(2,3),reduce=[[('max',0),('avg',1)]]"
    normal, reduction = network_of(trial(f"Genotype({cells})"))
    assert outline(normal)[2:] == [("conv", [1]), ("skip", [0]), ("node 0", [2, 3]), ("cell k", [4])]
    assert reduction["title"] == "reduce cell"


@pytest.mark.parametrize("architecture", ["resnet", "[[9]]", "[1]", "null", "[" * 5000])
def test_parameters_that_only_share_the_names_make_no_network(architecture):
    found = trial("Genotype(normal=[[('conv',7),('skip',0)]])", architecture=architecture, nn_config=CONFIG)
    assert (network_of(found), layer_choices(found)) == ([], {})
