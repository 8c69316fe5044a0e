import pytest
from scipy import stats

from tests.controller.documents import experiment, trial
from tunery.display.confirmation import confirmation_text
from tunery.results.confirmation import Repeat, finalists, interval, judged, within_noise
from tunery.spec.model.status import ExperimentStatus, NamedValue


def confirmed(best="a", direction="minimize", **losses):
    """None stands for a crash, and text for a divergence."""
    repeats = {
        name: [
            Repeat(name, seed, is_unusable=True) if loss == "nan" else Repeat(name, seed, loss=loss)
            for seed, loss in enumerate(own, 1)
        ]
        for name, own in losses.items()
    }
    return judged(repeats, best, direction)


def text(confirmation):
    return confirmation_text(experiment().with_status(ExperimentStatus(confirmation=confirmation)))


def test_the_interval_is_students_and_in_the_objectives_own_sign():
    values = [0.91, 0.88, 0.93, 0.9]
    [finalist] = confirmed(direction="maximize", a=[-each for each in values]).finalists

    assert interval(finalist.value) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_an_edge_is_judged_seed_by_seed():
    confirmation = confirmed(a=[1.1, 5.11, 9.1], b=[1, 5, 9], c=[2, 4.5, 9.5])

    assert (confirmation.winner, within_noise(confirmation)) == ("b", ["c"])
    assert text(confirmation).endswith("b is the confirmed winner, but its edge over c is within the noise.")


def test_a_divergence_tells_against_a_finalist_and_a_crash_does_not():
    confirmation = confirmed(a=[1, 1, "nan"], b=[2, None, 2], c=[3, 3, 3])

    assert [each.name for each in confirmation.finalists] == ["b", "c", "a"]
    assert "take that from TUNERY_SEED" in text(confirmation)


@pytest.mark.parametrize(
    "confirmation",
    [
        confirmed(a=[None, 1]),
        confirmed(a=[1], b=[2, 2]),
        confirmed("new", a=[1, 2]),
        confirmed(a=[1e308, -1e308]),
    ],
)
def test_no_winner_is_confirmed_on_too_little(confirmation):
    assert confirmation.winner is None
    assert "No winner is confirmed" in text(confirmation)


def test_the_finalists_are_the_best_trials_with_different_points():
    def at(index, x, loss):
        made = trial(index, "Succeeded", loss)
        point = {"parameter_assignments": [NamedValue(name="x", value=x)]}
        return made.model_copy(update={"spec": made.spec.model_copy(update=point)})

    trials = [at(0, "a", "3"), at(1, "b", "1"), at(2, "b", "2"), at(3, "c", "4"), trial(4, "Failed")]

    assert finalists(experiment(), trials, 2) == ["t1", "t0"]
