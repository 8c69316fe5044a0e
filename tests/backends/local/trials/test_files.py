"""A trial's own files, through `tunery run`."""

import subprocess
from pathlib import Path

CSV = {
    "collector": {"kind": "File"},
    "source": {"fileSystemPath": {"path": "logs/version_*/metrics.csv", "format": "CSV"}},
}


def test_each_trial_has_its_outputs_to_itself_and_a_retry_starts_without_them(project):
    (project.folder / "marks").mkdir()
    script = (
        'mkdir out logs/version_0 || exit 0; echo "$1" > out/model; '
        'printf "epoch,loss\\n1,$1\\n" > logs/version_0/metrics.csv; ! mkdir marks/$KATIB_TRIAL_NAME'
    )
    template = {"outputs": ["./out"]}
    project.write(script, template=template, metricsCollectorSpec=CSV, maxTrialRetries=1)

    done = project.tunery("run", project.file)

    for trial in project.trials():
        folder = project.home / "experiments/demo/trials" / trial["metadata"]["name"]
        value = trial["spec"]["parameterAssignments"][0]["value"]
        assert trial["status"]["result"]["metrics"] == [{"name": "loss", "value": value}]
        assert (
            (folder / "out/model").read_text() == (folder / "attempt-0/out/model").read_text() == f"{value}\n"
        )
    shown = dict(
        line.split() for line in done.stdout.split("Its outputs:\n")[1].split("\n\n")[0].splitlines()
    )
    assert (Path(shown["logs"]) / "version_0/metrics.csv").is_file()
    assert (Path(shown["out"]) / "model").read_text().strip() in done.stdout
    assert {path.name for path in project.folder.iterdir()} == {".tunery", "experiment.yaml", "marks"}
    assert "parallel trials" not in done.stderr


def test_trials_that_write_into_one_folder_are_noticed_once(project):
    script = (
        "if mkdir download 2> /dev/null; then touch download/data; fi; mkdir -p runs/version_$$ src; "
        "sleep 0.1; touch runs/version_$$/w model.pt src/edited.py; echo loss=$1"
    )
    project.write(script, maxTrialCount=6, parallelTrialCount=2)

    done = project.tunery("run", project.file)

    [notice] = [line for line in done.stderr.splitlines() if "parallel trials" in line]
    assert notice.endswith("put this line under trialTemplate: `outputs: [model.pt, runs]`")


def test_each_trial_reads_its_copy_of_the_config_and_the_best_can_be_run_again(project):
    (project.folder / "my config.yaml").write_text("x: 7\nname: it's $HOME\n")
    template = {"config": "my config.yaml", "command": ["sh", "-c", "sed s/^x/loss/ ${trialSpec.Config}"]}
    best = project.write(template=template).run()["status"]["currentOptimalTrial"]
    value = best["parameterAssignments"][0]["value"]

    line = project.tunery("best", "demo", "--args").stdout
    again = subprocess.run(["sh", "-c", line], cwd=project.folder, capture_output=True, text=True, check=True)

    assert best["result"]["metrics"] == [{"name": "loss", "value": value}]
    assert again.stdout == f"loss: {value}\nname: it's $HOME\n"
