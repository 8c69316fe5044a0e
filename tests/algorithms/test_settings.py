import pytest
from pydantic import Field

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.settings import Settings, carried


class Example(Settings):
    size: int = Field(ge=1)
    rate: float | None = None
    state: str = carried("")


def faults(*settings):
    with pytest.raises(InvalidSearch) as invalid:
        Example.parse(AlgorithmDefinition("example", settings), "spec.earlyStopping")
    return [str(fault).removeprefix("spec.earlyStopping.algorithmSettings") for fault in invalid.value.faults]


def test_every_fault_is_reported_at_its_place():
    assert faults(("rate", "nan"), ("Size", "1"), ("size", "1.5")) == [
        "[1].name: example has no setting 'Size' (did you mean size?)",
        "[2].value: size needs a whole number, got '1.5'",
        "[0].value: rate must be a finite number, got 'nan'",
    ]


def test_a_required_setting_is_asked_for():
    assert faults() == [": size is required; add it"]


def test_a_setting_given_twice_is_refused():
    assert faults(("size", "1"), ("size", "2")) == ["[1].name: size is set twice; remove one"]


def test_carried_state_is_taken_at_its_latest_and_never_advertised():
    settings = (("size", "1"), ("state", "old"), ("state", "new"))
    assert Example.parse(AlgorithmDefinition("example", settings)).state == "new"
    assert faults(("size", "1"), ("xyz", "")) == [
        "[1].name: example has no setting 'xyz'; it takes size, rate"
    ]
