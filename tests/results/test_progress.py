from tests.controller.documents import experiment
from tests.results.trials import trial
from tunery.results.progress import progress
from tunery.spec.model.status import INTERRUPTION


def test_the_best_so_far_follows_the_order_of_creation_and_the_time_that_trials_ran():
    trials = [
        trial(0, 0.2, span=(0, 30)),
        trial(1, 0.5, span=(0, 10)),
        trial(2, 0.01, "Failed", span=(10, 12)),
        trial(3, 0.1, span=(90_000, 90_005)),
        trial(4, 0.1, span=(90_001, 90_006)),
        trial(5, None, "Running"),
    ]
    by_trials, by_time, by_compute = progress(experiment(), iter(trials))
    assert by_trials == ([(1, "t0", 0.2), (4, "t3", 0.1)], 5)
    assert by_time == ([(10, "t1", 0.5), (30, "t0", 0.2), (35, "t3", 0.1)], 36)
    assert by_compute == ([(20, "t1", 0.5), (42, "t0", 0.2), (51, "t3", 0.1)], 52)
    assert [by_time.best_after(at) for at in (9, 29)] == [None, (10, "t1", 0.5)]


def test_a_trial_that_will_run_again_is_not_counted():
    killed = trial(0, None, "Killed")
    interrupted = killed.model_copy(
        update={"status": killed.status.model_copy(update={"stop": INTERRUPTION})}
    )

    assert progress(experiment(), [killed, trial(1, 0.5)]).by_trials == ([(2, "t1", 0.5)], 2)
    assert progress(experiment(), [interrupted, trial(1, 0.5)]).by_trials == ([(1, "t1", 0.5)], 1)


def test_a_maximized_objective_keeps_its_sign():
    trials = [trial(at, value, type="maximize") for at, value in enumerate([1, 3, 2])]
    by_trials, by_time, _ = progress(experiment("maximize"), trials)
    assert (by_trials.improvements, by_time.improvements) == ([(1, "t0", 1), (2, "t1", 3)], [(1, "t1", 3)])
