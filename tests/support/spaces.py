"""Random search spaces, and a judge of their values that shares no code with the product."""

from decimal import Decimal
from fractions import Fraction

from hypothesis import strategies as st

from tests.support.suggestions import categorical, discrete, double, integer
from tunery_proto import api_pb2 as api

_DISTRIBUTIONS = ["UNIFORM", "LOG_UNIFORM", "NORMAL", "LOG_NORMAL"]


@st.composite
def _ranges(draw, name):
    whole = draw(st.booleans())
    distribution = draw(st.sampled_from(_DISTRIBUTIONS))
    unit = Decimal(10) ** draw(st.sampled_from([0, 0, 3, 15] if whole else [-1, -3, -12, 0, 9]))
    low = draw(st.integers(1 if distribution.startswith("LOG") else -1000, 1000))
    high = low + draw(st.sampled_from([7, 0, 1, 2, 30, 10**6]))
    step = draw(st.none() | st.integers(1, 9))
    make = integer if whole else double
    return make(name, low * unit, high * unit, "" if step is None else step * unit, distribution)


@st.composite
def _lists(draw, name):
    values = st.sampled_from(["1", "1.0", "010", "1e-3", "-2", "", " a b ", "nan", "None", "é"])
    return draw(st.sampled_from([discrete, categorical]))(
        name, *draw(st.lists(values, min_size=1, max_size=5))
    )


def parameter_lists(most=4):
    return st.integers(1, most).flatmap(
        lambda count: st.tuples(
            *(_ranges(f"p{n}") | _ranges(f"p{n}") | _lists(f"p{n}") for n in range(count))
        )
    )


def holds(parameter, text):
    space = parameter.feasible_space
    if space.list:
        return text in space.list
    step = space.step or ("1" if parameter.parameter_type == api.INT else "")
    if not step:
        return float(space.min) <= float(text) <= float(space.max)
    if parameter.parameter_type == api.INT and text != str(int(text)):
        return False
    low, high, value = map(Fraction, (space.min, space.max, text))
    return low <= value <= high and (value - low) % Fraction(step) == 0


def assert_inside(wanted, points):
    parameters = wanted.spec.parameter_specs.parameters
    for point in points:
        assert list(point) == [each.name for each in parameters]
        for parameter in parameters:
            assert holds(parameter, point[parameter.name]), (parameter, point)
