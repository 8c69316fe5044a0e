"""Real runs of programs whose output used to crown the wrong trial."""

from tests.support.projects import last_condition, state, until_exists

GRID = {"algorithm": {"algorithmName": "grid"}, "parallelTrialCount": 1, "maxTrialCount": 4}
K = [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "4"}}]
FIRST_EVALUATION = {"algorithmName": "medianstop", "algorithmSettings": [{"name": "start_step", "value": 1}]}


def test_a_line_that_an_early_stop_cuts_short_is_no_point_even_after_a_clean_exit(project):
    last = f"trap 'echo Saving the model; exit 0' TERM; echo loss=0.9; printf loss=0; {until_exists('never')}"
    script = f"k=${{trialParameters.x}}; if [ $k -lt 4 ]; then echo loss=0.$k; else {last}; fi"
    status = project.write(script, parameters=K, earlyStopping=FIRST_EVALUATION, **GRID).run()["status"]

    first, *_, stopped = project.trials()
    assert (state(stopped), project.values(stopped)) == ("EarlyStopped", ["0.9"])
    assert status["currentOptimalTrial"]["bestTrialName"] == first["metadata"]["name"]


def test_a_name_with_two_series_fails_the_experiment_at_its_first_trial(project):
    script = "echo train loss: 0.01 val loss: 0.${trialParameters.x}"
    failed = project.write(script, parameters=K, **GRID).run(status=1)

    assert failed["status"]["trials"] == 1
    assert "`train loss`, `val loss`" in last_condition(failed)["message"]
