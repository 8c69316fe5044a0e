"""A `resumable` trial, through `tunery run` and the real services."""

import json
import os
import signal

from tests.support.waiting import wait_until

# It saves before it evaluates, so each attempt repeats a step. A loss is the attempt and then the step.
TRAINING = """
echo >> marks/attempts; attempt=$(($(wc -l < marks/attempts)))
step=$(cat "$TUNERY_CHECKPOINT_DIR/step" 2> /dev/null || echo 1)
mkdir -p logs; [ -e logs/m.csv ] || echo step,loss > logs/m.csv
for step in $step $((step + 1)); do
    echo $step > "$TUNERY_CHECKPOINT_DIR/step"
    echo "step=$step loss=$attempt.$step"; echo "$step,$attempt.$step" >> logs/m.csv
done
[ -e marks/go ] && exit
trap 'exit 0' TERM; echo >> marks/waiting; while :; do sleep 0.05; done
"""
RESUMABLE = {"template": {"resumable": True}, "maxTrialCount": 1}


def values(project, trial_name):
    return [point["value"] for point in project.json("metrics", trial_name)]


def test_one_curve_goes_through_ctrl_c_a_stop_a_reboot_and_a_shutdown(project):
    (project.folder / "marks").mkdir()
    project.write(TRAINING, **RESUMABLE)

    with project.running() as run:
        project.wait_for_lines("marks/waiting", 1)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    with project.running() as run:
        project.wait_for_lines("marks/waiting", 2)
        project.tunery("stop", "demo")
        run.wait()
    with project.running() as run:
        project.wait_for_lines("marks/waiting", 3)
        output = next(project.home.glob("experiments/demo/trials/*/output.log"))
        wait_until(lambda: "loss=3.4" in output.read_text(), "its output to be stored")
        run.kill()
        run.wait()
        project.kill_trials()
    with project.running() as run:
        project.wait_for_lines("marks/waiting", 4)
        project.touch("marks/go")
        words = project.live_attempts()[0].read_text().split()
        os.kill(int(words[words.index("pid") + 1]), signal.SIGTERM)
        best = json.load(run.stdout)["status"]["currentOptimalTrial"]
        assert run.wait() == 0

    assert values(project, best["bestTrialName"]) == ["1.1", "2.2", "3.3", "4.4", "5.5", "5.6"]
    assert best["result"] == {
        "step": 1,
        "evaluations": 6,
        "metrics": [{"name": "loss", "value": "1.1"}],
    }


def test_a_retry_starts_clean_and_a_file_among_the_outputs_is_read_on(project):
    (project.folder / "marks").mkdir()
    ending = "case $attempt in 1|3) kill 0;; 2) exit 1;; *) exit 0;; esac"
    collector = {
        "collector": {"kind": "File"},
        "source": {"fileSystemPath": {"path": "logs/m.csv", "format": "CSV"}},
    }
    script = TRAINING.replace("[ -e marks/go ] && exit", ending)
    project.write(script, **RESUMABLE, maxTrialRetries=1, metricsCollectorSpec=collector).run()

    [folder] = project.home.glob("experiments/demo/trials/*")
    assert values(project, folder.name) == ["3.1", "4.2", "4.3"]
    assert (folder / "logs/m.csv").read_text().split() == ["step,loss", "1,3.1", "2,3.2", "2,4.2", "3,4.3"]
    assert (folder / "attempt-1/checkpoint/step").read_text() == "3\n"


def test_a_trial_that_never_gets_further_fails_with_that_reason(project):
    project.write(
        'echo >> starts; cp starts "$TUNERY_CHECKPOINT_DIR"; echo step=1 loss=1; kill 0', **RESUMABLE
    )

    done = project.tunery("run", project.file, status=1)

    assert "interrupted 5 times in a row without progress" in done.stderr
    assert len(project.lines("starts")) == 6
