import numpy as np
import pytest

from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.samplers.bayesian.gp.cube import Cube
from tunery_algorithms.samplers.bayesian.gp.maximizer import penalized, ranked
from tunery_algorithms.space.parsing import parse_space

MIXED = [
    ParameterDefinition("x", "double", "0", "1"),
    ParameterDefinition("few", "int", "1", "9"),
    ParameterDefinition("many", "int", "1", "400", distribution="logNormal"),
    ParameterDefinition("kind", "categorical", values=tuple("abcdefg")),
]


def continuous(width):
    return Cube(parse_space([ParameterDefinition(f"x{axis}", "double", "0", "1") for axis in range(width)]))


def search(score, cube, **options):
    return ranked(score, cube, np.full((1, cube.width), 0.5), np.random.default_rng(0), **options)


def test_it_reaches_a_peak_in_twenty_dimensions_partly_on_the_boundary():
    peak, widths = np.linspace(-0.2, 1.2, 20), np.geomspace(0.1, 3, 20)
    best = search(lambda rows: -(((rows - peak) / widths) ** 2).sum(axis=1), continuous(20))[0]
    assert best == pytest.approx(peak.clip(0, 1), abs=0.05)


def test_it_scores_only_valid_points_and_ranks_them():
    space = parse_space(MIXED)
    cube = Cube(space)
    (peak,) = cube.rows([(0.3, 7, 20, 5)])

    def score(rows):
        return -((rows - peak) ** 2).sum(axis=1)

    rows = search(score, cube)
    assert rows == pytest.approx(np.array([space.to_unit(cube.point(row)) for row in rows]))
    assert (np.diff(score(rows)) <= 0).all()
    assert cube.point(rows[0]) == pytest.approx((0.3, 7, 20, 5), abs=0.01)


def test_it_stays_inside_a_box():
    rows = search(
        lambda rows: rows.sum(axis=1), continuous(2), box=(np.array([0.1, 0.2]), np.array([0.3, 0.6]))
    )
    assert (rows >= [0.1, 0.2]).all()
    assert rows[0].tolist() == rows.max(axis=0).tolist() == [0.3, 0.6]


@pytest.mark.filterwarnings("error")
def test_a_score_may_rule_rows_out():
    rows = search(lambda rows: np.where(rows[:, 0] < 0.7, rows[:, 0], -np.inf), continuous(2))
    assert np.isfinite(rows).all()
    assert 0.68 < rows[0, 0] < 0.7


def test_the_small_values_of_a_vast_logarithmic_range_are_snapped():
    cube = Cube(parse_space([ParameterDefinition("n", "int", "1", str(10**15), distribution="logUniform")]))
    places = np.linspace(0.001, 0.15, 50)[:, None]
    assert cube.snap(places) == pytest.approx(cube.rows([cube.point(place) for place in places]))
    assert len(np.unique(cube.snap(places))) < len(places)


def test_penalized_rows_come_last_and_in_order():
    score = penalized(lambda rows: rows[:, 0], lambda rows: rows[:, 0] > 0.5)
    assert np.argsort(-score(np.array([[0.1], [0.4], [0.6], [0.9]]))).tolist() == [1, 0, 3, 2]
