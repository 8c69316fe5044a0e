import asyncio
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy
import pytest

import tunery
from tests.support.projects import is_alive, manifest, until_exists

SPACE = {"x": tunery.uniform(0, 1)}


@pytest.fixture
def tune(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    defaults = {"minimize": "loss", "max_trials": 2, "algorithm": "random", "name": "demo", "quiet": True}
    return lambda function, space=SPACE, **options: tunery.tune(function, space, **defaults | options)


def test_the_function_and_another_process_get_the_choices_as_they_were_given(tune, project):
    given = {
        "a": False,
        "b": None,
        "c": "False",
        "d": "1",
        "e": float("inf"),
        "f": (64, [{1: None}]),
        "g": 1.0,
    }

    def train(**params):
        return float(ascii(sorted(params.items())) != ascii(list(given.items())))

    result = tune(train, {name: [value] for name, value in given.items()}, max_trials=1)

    script = "import tunery; print(sorted(tunery.Client().result('demo').best.params.items()))"
    printed = subprocess.check_output([sys.executable, "-c", script], env=project.env, text=True)
    assert printed.strip() == repr(sorted(result.best.params.items())) == repr(list(given.items()))
    assert result.best.metrics == {"loss": 0}


def test_a_closure_gets_typed_values_inside_a_running_event_loop(tune):
    offset = [10]

    def train(lr, depth, act):
        assert (type(lr), type(depth), act in (abs, None)) == (float, int, True)
        for epoch in (1, 2):
            tunery.report(loss=offset[0] + lr / epoch, step=epoch)
        return {"size": depth, "model": object()}

    async def cell():
        return tune(
            train, {"lr": tunery.log_uniform(1e-4, 1), "depth": tunery.integer(2, 8), "act": [abs, None]}
        )

    result = asyncio.run(cell())

    best = result.best
    assert best.params["lr"] == min(trial.params["lr"] for trial in result.trials)
    assert best.params["act"] in (abs, None)
    assert best.metrics == {"loss": 10 + best.params["lr"] / 2, "size": best.params["depth"], "step": 2}
    assert (
        " ".join(result.to_dataframe().columns)
        == "state loss size step best_step diverged excluded partial lr depth act number revision start_time "
        "completion_time duration rerun_of replaced_by repeat_of message"
    )


def test_the_traceback_reaches_the_caller_and_the_fixed_function_starts_afresh_beside_it(tune):
    def deep(levels):
        return deep(levels - 1) if levels else {}["absent"]

    def broken(x):
        return deep(2)

    with pytest.raises(tunery.TuningFailed) as failure:
        tune(broken)

    assert "return deep(2)" in str(failure.value)
    assert str(failure.value).endswith("KeyError: 'absent'")
    assert [trial.state for trial in failure.value.result.trials] == ["Failed"] * 2
    assert [trial.state for trial in tune(lambda x: x).trials] == ["Succeeded"] * 2
    client = tunery.Client()
    [kept] = {each["metadata"]["name"] for each in client.experiments()} - {"demo"}
    assert kept.startswith("demo-failed-")
    assert client.result(kept).trials == failure.value.result.trials
    assert "KeyError" in client.logs(failure.value.result.trials[0].name)


def test_the_same_call_resumes_and_other_code_under_that_name_is_refused(tune, project):
    def scaled(factor):
        return lambda x: x * factor

    first = tune(scaled(2))
    more = tune(scaled(2), max_trials=3)
    files = sorted(project.home.glob("experiments/*/[dt]*"))

    assert (len(more.trials), more.trials[:2]) == (3, first.trials)
    with pytest.raises(tunery.TuneryError, match="the value of factor has changed"):
        tune(scaled(3))
    with pytest.raises(tunery.Refused, match=r"x: was 0 to 1, now 0 to 2\n.*add revise=True"):
        tune(scaled(2), {"x": tunery.uniform(0, 2)})
    with pytest.raises(tunery.Refused):
        tune(scaled(numpy.ones(200_000)))
    assert sorted(project.home.glob("experiments/*/[dt]*")) == files


def test_a_returned_value_stands_for_the_trial_whatever_was_reported(tune):
    def folds(x):
        tunery.report(loss=0.0)
        return 5

    assert tune(folds, max_trials=1).best.metrics == {"loss": 5}


def test_several_results_in_a_tuple_are_told_to_be_a_dict(tune):
    with pytest.raises(tunery.TuningFailed, match="returned a tuple: return a number, or a dict"):
        tune(lambda x: (x, 1 - x), minimize=["a", "b"], max_trials=1)


def test_a_scripts_own_classes_can_be_saved_and_its_functions_given_to_a_pool(project):
    (project.folder / "script.py").write_text(
        "import multiprocessing, pickle, numpy, tunery\n"
        "class Model: pass\n"
        "def call(n): return n * n\n"
        "def train(x):\n"
        "    assert type(pickle.loads(pickle.dumps(Model()))) is Model\n"
        "    with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "        return pool.map(call, [x])[0]\n"
        "print(tunery.tune(train, {'x': numpy.array([3])}, minimize='loss', algorithm='grid').best.metrics)\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=project.folder, env=project.env, capture_output=True, text=True
    )

    assert done.stdout == "{'loss': 9}\n", done.stderr


def test_what_cannot_run_is_refused_before_any_trial(tune, project):
    lock = threading.Lock()

    with pytest.raises(tunery.TuneryError, match="cannot be called with x"):
        tune(lambda y: y)
    with pytest.raises(tunery.TuneryError, match=r"lock is a _thread.lock, which cannot be pickled"):
        tune(lambda x: lock)
    with pytest.raises(tunery.TuneryError, match="name the metric"):
        tune(lambda x: x, minimize=True)
    assert not project.home.exists()


def test_a_script_needs_no_main_guard_and_ctrl_c_stops_its_trials(project):
    (project.folder / "script.py").write_text(
        "import os, time, tunery\n"
        "def train(x):\n"
        "    print(os.getpid(), file=open('pids', 'a'), flush=True)\n"
        "    time.sleep(600)\n"
        "tunery.tune(train, {'x': [1, 2]}, minimize='loss', algorithm='random')\n"
    )
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=project.folder,
        env=project.env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        pids = project.wait_for_lines("pids", 2)
        script.send_signal(signal.SIGINT)

    assert script.returncode == -signal.SIGINT
    assert not any(map(is_alive, pids))


def test_the_client_does_what_the_command_line_does(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    client = tunery.Client()
    script = f"echo hello; echo >> starts; mkdir first || {until_exists('never')}; echo loss=1"
    document = manifest(script, parallelTrialCount=1)

    assert client.validate(document) == []
    client.run(document, detach=True)
    try:
        project.wait_for_lines("starts", 2)
        client.pause("demo")
        assert client.experiment("demo")["spec"]["desiredState"] == "Paused"
    finally:
        client.stop("demo")

    best = client.result("demo").best
    assert [trial["status"]["conditions"][-1]["type"] for trial in client.trials("demo")] == [
        "Succeeded",
        "Killed",
    ]
    assert "hello" in client.logs(best.name)
    assert client.files(best.name).endswith(best.name)
    client.delete("demo")
    assert client.experiments() == []


def test_a_search_resumes_under_another_name_for_python_and_in_a_moved_home(project):
    (project.folder / "script.py").write_text(
        "import sys, tunery\n"
        "options = dict(minimize='loss', algorithm='grid', name='demo', parallel=1, home=sys.argv[1])\n"
        "result = tunery.tune(lambda x: x, {'x': [1, 2]}, max_trials=int(sys.argv[2]), **options)\n"
        "print(*[trial.name for trial in result.trials if trial.state == 'Succeeded'])\n"
    )

    def trials(python, home, count):
        command = [Path(sys.executable).with_name(python), "script.py", home, count]
        done = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    first = trials("python", "old", "1")
    (project.folder / "old").rename(project.folder / "new home")
    *kept, _ = trials("python3", "new home", "2")

    assert kept == first != []


def test_a_module_that_calls_tune_as_a_trial_imports_it_is_told_to_guard_the_call(project):
    (project.folder / "search.py").write_text(
        "import tunery\n"
        "def train(x):\n"
        "    import search\n"
        "tunery.tune(train, {'x': [1]}, minimize='loss', algorithm='grid', max_trials=1)\n"
    )
    done = subprocess.run(
        [sys.executable, "search.py"], cwd=project.folder, env=project.env, capture_output=True, text=True
    )

    assert "a trial imported a module that calls tune" in done.stderr


def test_a_config_goes_in_lists_come_out_and_a_callback_ends_a_grid_that_counts_its_points(tune, capsys):
    def train(config):
        while config["net"]["depth"] > 1:
            time.sleep(600)
        return {"loss": 0.5, "folds": numpy.linspace(0, 1, 30), "trees": config["trees"]}

    def at_the_first(trial):
        seen.append((trial, threading.current_thread(), tunery.Client().logs(trial.name)))
        return numpy.float64(trial.metrics.get("loss", 1)) < 1

    seen, space = [], {"net": {"depth": [1, 2, 3]}, "trees": 70}
    options = {"algorithm": "grid", "parallel": 1, "max_trials": 30, "quiet": False}

    result = tune(train, space, callbacks=[at_the_first], **options)

    assert seen[0][:2] == (result.best, threading.current_thread())
    assert result.best == tunery.Client().result("demo").best
    assert result.best.params == {"net": {"depth": 1}, "trees": 70}
    assert repr(result.best.metrics) == repr(
        {"loss": 0.5, "folds": numpy.linspace(0, 1, 30).tolist(), "trees": 70}
    )
    assert "[1/3]" in capsys.readouterr().err


@pytest.mark.parametrize(
    "argument",
    [
        *("callbacks", "conditions", "constraints", "initial_points", "settings", "spec", "warm_start"),
        *("algorithm", "early_stopping", "gpus", "goal", "max_duration", "max_trials", "name", "parallel"),
        *("db", "home", "retries", "seed", "max_failed_trials", "warm_start_keep"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_a_tunery_error(tune, project, argument):
    with pytest.raises(tunery.TuneryError):
        tune(lambda x: x, **{argument: object()})
    assert not project.home.exists()


def test_a_function_has_its_outputs_and_goes_on_from_its_checkpoint(tune, project):
    def train(kind):
        saved = tunery.checkpoint_dir() / "step"
        with open("steps.txt", "a") as steps:
            for step in range(int(saved.read_text()) if saved.exists() else 1, 4):
                is_first = step == 2 and saved.read_text() == "1"
                saved.write_text(str(step))
                print(step, file=steps, flush=True)
                tunery.report(loss=9 if is_first else 1 / step, step=step)
                if is_first:
                    signal.raise_signal(signal.SIGTERM)

    result = tune(train, {"kind": ["null"]}, max_trials=1, outputs="steps.txt", resumable=True)

    assert result.best.params == {"kind": "null"}
    points = project.json("metrics", result.best.name)
    assert [float(each["value"]) for each in points if each["name"] == "loss"] == [1, 1 / 2, 1 / 3]
    assert Path(result.best.files, "steps.txt").read_text().split() == ["1", "2", "2", "3"]
    assert not (project.folder / "steps.txt").exists()


def test_a_trial_outlives_a_killed_script_whose_next_run_takes_its_result(project):
    (project.folder / "script.py").write_text(
        "import os, time, psutil, tunery\n"
        "def train(x):\n"
        "    print(x, psutil.Process(os.getppid()).ppid(), file=open('starts', 'a'), flush=True)\n"
        "    while not os.path.exists('go'):\n"
        "        time.sleep(0.01)\n"
        "    return x\n"
        "options = dict(minimize='loss', algorithm='grid', name='demo', parallel=1)\n"
        "result = tunery.tune(train, {'x': [1, 2]}, **options)\n"
        "print([trial.metrics['loss'] for trial in result.trials])\n"
    )
    command, where = [sys.executable, "script.py"], {"cwd": project.folder, "env": project.env}
    with subprocess.Popen(command, **where) as script:
        _, parent = project.wait_for_lines("starts", 1)[0].split()
        script.kill()

    project.touch("go")

    assert subprocess.check_output(command, text=True, **where) == "[1, 2]\n"
    assert [line.split()[0] for line in project.lines("starts")] == ["1", "2"]
    assert not is_alive(parent)
