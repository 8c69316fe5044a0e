from tests.controller import documents
from tunery.results.status import is_partial_in, summary_in, whole_front
from tunery.spec.model.status import ExperimentStatus, NamedValue, OptimalTrial, Result


def test_readers_rank_a_stopped_trial_only_if_its_value_is_of_the_winners_kind():
    stopped = documents.trial(0, "EarlyStopped", "0.1")
    printed = Result(metrics=[NamedValue(name="loss", value="0.1")])
    stopped = stopped.model_copy(update={"status": stopped.status.model_copy(update={"result": printed})})
    for reported in (None, True):
        best = OptimalTrial(best_trial_name="t1", result=Result(reported=reported))
        experiment = documents.experiment().model_copy(
            update={"status": ExperimentStatus(current_optimal_trial=best)}
        )
        assert whole_front(experiment, [stopped]) == ([] if reported else [stopped])
        assert (
            (summary_in(experiment, stopped).rank is None)
            == is_partial_in(experiment, stopped)
            == bool(reported)
        )
