"""A trial's own files, through `tunery run`."""

import subprocess
from pathlib import Path

CSV = {
    "collector": {"kind": "File"},
    "source": {"fileSystemPath": {"path": "logs/version_*/metrics.csv", "format": "CSV"}},
}


def test_each_trial_has_its_config_and_outputs_and_a_retry_starts_without_them(project):
    (project.folder / "marks").mkdir()
    (project.folder / "my config.yaml").write_text("x: 7\nname: it's $HOME\n")
    script = (
        "mkdir -p logs; mkdir out logs/version_0 || exit 0; cat ${trialSpec.Config} > out/model; "
        "(echo loss; sed -n 's/^x: //p' out/model) > logs/version_0/metrics.csv; "
        "! mkdir marks/$KATIB_TRIAL_NAME"
    )
    template = {"command": ["sh", "-c", script], "outputs": ["./out"], "config": "my config.yaml"}
    project.write(template=template, metricsCollectorSpec=CSV, maxTrialRetries=1)

    done = project.tunery("run", project.file)

    lines = done.stdout.split("Its outputs:\n")[1].splitlines()
    shown = {name: Path(place) for name, place in map(str.split, lines[:2])}
    value = lines[-1].split()[1]
    model = (shown["out"] / "model").read_text()
    assert (
        model
        == (shown["out"].parent / "attempt-0/out/model").read_text()
        == f"x: {value}\nname: it's $HOME\n"
    )
    assert (shown["logs"] / "version_0/metrics.csv").read_text() == f"loss\n{value}\n"
    assert "3 succeeded" in done.stdout
    assert "parallel trials" not in done.stderr
    assert {path.name for path in project.folder.iterdir()} == {
        ".tunery",
        "experiment.yaml",
        "marks",
        "my config.yaml",
    }

    subprocess.run(
        ["sh", "-c", project.tunery("best", "demo", "--args").stdout], cwd=project.folder, check=False
    )
    assert (project.folder / "out/model").read_text() == model


def test_trials_that_write_into_one_folder_are_noticed_once(project):
    script = (
        "if mkdir download 2> /dev/null; then touch download/data; fi; mkdir -p runs/version_$$ src; "
        "sleep 0.1; touch runs/version_$$/w model.pt src/edited.py; echo loss=$1"
    )
    project.write(script, maxTrialCount=6, parallelTrialCount=2)

    done = project.tunery("run", project.file)

    [notice] = [line for line in done.stderr.splitlines() if "parallel trials" in line]
    assert notice.endswith("put this line under trialTemplate: `outputs: [model.pt, runs]`")
