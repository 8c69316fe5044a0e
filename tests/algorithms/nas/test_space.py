import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.definition import NasDefinition, OperationDefinition, ParameterDefinition
from tunery_algorithms.nas.space import every_operation, nas_faults, single_quoted_json


def nas(*parameters, layers=2, kind="conv", **graph):
    return NasDefinition(layers, operations=(OperationDefinition(kind, parameters),), **graph)


def test_operations_count_in_the_order_written_with_the_last_parameter_fastest():
    sizes = ParameterDefinition("size", "discrete", values=("5", "3"))
    rates = ParameterDefinition("rate", "double", "0.1", "0.3", "0.2")
    strides = ParameterDefinition("stride", "int", "1", "2")
    operations = (
        OperationDefinition("conv", (sizes, rates)),
        OperationDefinition("identity"),
        OperationDefinition("pool", (strides,)),
    )
    assert [
        (each.type, *each.parameters.values())
        for each in every_operation(NasDefinition(1, operations=operations))
    ] == [
        ("conv", "5", 0.1),
        ("conv", "5", 0.3),
        ("conv", "3", 0.1),
        ("conv", "3", 0.3),
        ("identity",),
        ("pool", 1),
        ("pool", 2),
    ]


@pytest.mark.parametrize(
    ("definition", "path", "words"),
    [
        (nas(layers=0), "graphConfig.numLayers", "from 1 to 100, got 0"),
        (nas(input_sizes=(8, -1)), "graphConfig.inputSizes", "got [8, -1]"),
        (NasDefinition(1), "operations", "is empty"),
        (nas(kind=""), "operations[0].operationType", "is empty"),
        (
            nas(ParameterDefinition("a", "int", "3", "1")),
            "operations[0].parameters[0].feasibleSpace.min",
            "swap",
        ),
        (
            nas(ParameterDefinition("a", "double", "0", "1")),
            "operations[0].parameters[0].feasibleSpace.step",
            "step",
        ),
        (nas(ParameterDefinition("a", "int", "1", "1e12")), "operations", "1000000000000 combinations"),
    ],
)
def test_a_fault_names_its_field(definition, path, words):
    [fault] = nas_faults(definition)
    assert fault.path == f"spec.nasConfig.{path}"
    assert words in fault.message


@given(st.lists(st.text("a'\"\\é\n", max_size=6), max_size=3))
def test_any_text_survives_the_swap_of_quotes(values):
    text = single_quoted_json(values)
    assert '"' not in text
    assert json.loads(text.replace("'", '"')) == values
