import pytest

from tests.controller.documents import experiment
from tunery.display.experiments import done


@pytest.mark.parametrize(("finished", "shown"), [(8, "8/8"), (29, "29")])
def test_progress_never_shows_more_than_all_of_a_budget(finished, shown):
    made = experiment()
    spec = made.spec.model_copy(update={"max_trial_count": 8})
    status = made.status.model_copy(update={"trials": finished})

    assert done(made.model_copy(update={"spec": spec, "status": status})) == shown
