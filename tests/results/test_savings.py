from tunery.results.savings import Cost, Savings, savings

FIRST, SECOND = (1, ""), (2, "")


def test_a_stopped_trial_is_taken_to_have_needed_what_the_median_of_its_full_peers_did():
    full = [Cost(False, 10, 100, FIRST), Cost(False, 10, 120, FIRST), Cost(False, 40, 900, FIRST)]
    stopped = [Cost(True, 2, 30, FIRST), Cost(True, 12, 150, FIRST), Cost(True, 18, 10, (1, "9"))]
    assert savings(full + stopped) == Savings(stopped=3, evaluations=8, share=0.08, seconds=90)


def test_a_revision_without_a_full_trial_goes_by_the_nearest_that_has_one():
    costs = [Cost(False, 50, 500, FIRST), Cost(False, 10, 100, SECOND), Cost(True, 4, 30, (3, ""))]
    assert savings(costs) == Savings(stopped=1, evaluations=6, share=6 / 70, seconds=70)


def test_nothing_is_claimed_without_both_a_stopped_trial_and_a_full_one():
    assert [savings([Cost(was_stopped, 5, 5, FIRST)]) for was_stopped in (False, True)] == [None, None]
