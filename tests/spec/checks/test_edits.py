import pytest

from tests.support.manifests import SHORT, edited, experiment
from tunery.spec.checks.edits import frozen_differences


def with_strategy(value):
    return edited(
        SHORT, "goal: 0.99", f"goal: 0.99\n    metricStrategies: [{{name: accuracy, value: {value}}}]"
    )


@pytest.mark.parametrize(
    ("stored", "new", "paths"),
    [
        (SHORT, edited(SHORT, "maximize", "minimize"), ["type"]),
        (with_strategy("max"), edited(SHORT, "maximize", "minimize"), ["type"]),
        (SHORT, edited(SHORT, "accuracy", "f1"), ["objectiveMetricName"]),
        (SHORT, with_strategy("max"), []),
        (SHORT, with_strategy("latest"), ["metricStrategies.accuracy"]),
        (with_strategy("latest"), SHORT, ["metricStrategies.accuracy"]),
    ],
    ids=["direction", "written-by-katib", "name", "default-stated", "chosen", "dropped"],
)
def test_a_strategy_differs_only_where_the_user_chose_one(stored, new, paths):
    differences = frozen_differences(experiment(stored), experiment(new))

    assert [each.path.removeprefix("spec.objective.") for each in differences] == paths
