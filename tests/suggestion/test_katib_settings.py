import pytest

from tunery.errors import InvalidInput
from tunery.suggestion.servicer import SuggestionServicer
from tunery_proto import api_pb2 as api

HYPERBAND_STATE = {"s_max": "2", "b_l": "27.0", "r": "1.0", "n": "9", "current_s": "2", "current_i": "0"}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cmaes", {"sigma": "0.2", "verbose": "1"}),
        (
            "hyperband",
            {"resource_name": "y", "r_l": "9.0", "eta": "3.0", "evaluating_trials": "0"} | HYPERBAND_STATE,
        ),
    ],
)
async def test_an_experiment_that_began_on_katibs_image_goes_on_but_a_new_one_is_told(name, settings):
    whole = {"parameter_type": api.INT, "feasible_space": {"min": "1", "max": "9"}}
    spec = {
        "algorithm": {
            "algorithm_name": name,
            "algorithm_settings": [{"name": key, "value": value} for key, value in settings.items()],
        },
        "objective": {"type": api.MINIMIZE, "objective_metric_name": "loss"},
        "parameter_specs": {"parameters": [{"name": each} | whole for each in "xy"]},
    }
    experiment, servicer = api.Experiment(name="search", spec=spec), SuggestionServicer()

    request = api.GetSuggestionsRequest(experiment=experiment, current_request_number=2)
    assert len((await servicer.GetSuggestions(request, None)).parameter_assignments) == 2
    with pytest.raises(InvalidInput, match="has no setting"):
        await servicer.ValidateAlgorithmSettings(
            api.ValidateAlgorithmSettingsRequest(experiment=experiment), None
        )
