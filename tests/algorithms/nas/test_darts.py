import json

import pytest

from tests.support.callers import Caller, nas_experiment
from tests.support.suggestions import ask, categorical, integer

OPERATIONS = {
    "separable_convolution": [categorical("filter_size", "3", "5")],
    "max_pooling": [integer("filter_size", 3, 3)],
    "skip_connection": [],
}


@pytest.fixture
def stub(suggestion_stub):
    return suggestion_stub


def test_a_trial_gets_katibs_three_assignments(stub):
    settings = {"num_epochs": "1", "w_grad_clip": "None", "allow_duplicates": "true"}
    [point] = ask(stub, nas_experiment("darts", 4, OPERATIONS, settings))

    assert '"' not in point["algorithm-settings"]
    passed = json.loads(point.pop("algorithm-settings").replace("'", '"'))
    assert len(passed) == 14
    assert (passed["num_epochs"], passed["w_grad_clip"]) == ("1", None)
    assert (passed["w_lr"], passed["batch_size"]) == (0.025, 128)
    assert point == {
        "num-layers": "4",
        "search-space": "['separable_convolution_3x3', 'separable_convolution_5x5', "
        "'max_pooling_3x3', 'skip_connection']",
    }


@pytest.mark.parametrize(
    ("katib", "settings", "count"), [(False, {}, 1), (False, {"allow_duplicates": "true"}, 4), (True, {}, 4)]
)
def test_the_search_is_repeated_only_for_katib_or_on_request(stub, katib, settings, count):
    caller = Caller(stub, nas_experiment("darts", 1, OPERATIONS, settings), katib=katib)
    assert len(caller.play(lambda _: "Genotype(normal=[])", 4, parallel=2)) == count
    assert caller.reply.shortfall.exhausted == (count == 1)
