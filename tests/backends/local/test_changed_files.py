"""The user's files change before a resume, or in mid-run."""

import sys

from tests.support.projects import until_exists, waiting
from tests.support.waiting import wait_until

ONE_AT_A_TIME = {"algorithm": {"algorithmName": "grid"}, "parallelTrialCount": 1, "maxTrialCount": 3}
X = {"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "3"}}
TRAIN = "import sys, model\nprint(f'loss={model.OFFSET + int(sys.argv[1])}')\n"


def results(project):
    return [
        (each["spec"].get("revision", 1), each["status"]["result"]["metrics"][0]["value"])
        for each in project.trials()
    ]


def test_a_module_that_is_edited_in_mid_run_reaches_no_result_unnoticed(project):
    (project.folder / "train.py").write_text(TRAIN)
    (model := project.folder / "model.py").write_text("OFFSET = 100\n")
    (project.folder / "log.txt").touch()
    pause = f"[ $1 != 2 ] || {until_exists('go')}"
    project.write(
        f"echo $1 | cat - log.txt | sort -o log.txt; cp log.txt begun; {pause}; "
        f"{sys.executable} -B train.py $1",
        parameters=[X],
        **ONE_AT_A_TIME,
    )

    with project.running() as process:
        project.wait_for_lines("begun", 2)
        model.write_text("OFFSET = 0\n")
        project.touch("go")
        assert process.wait(60) == 2

    progress = (project.folder / "progress").read_text()
    assert "the file log.txt changed while a trial ran, so it is taken for the trials' output" in progress
    assert "excluded: the file model.py changed while it ran" in progress
    assert (progress.count("starts no more trials"), "rerun --failed" in progress) == (1, False)
    shown = project.json("show", "demo")
    assert "starts no more trials: the file model.py changed" in waiting(shown)
    assert shown["status"]["currentOptimalTrial"]["result"]["metrics"][0]["value"] == "101"
    assert "model.py changed" in project.tunery("resume", "demo", status=2).stderr

    done = project.run("--revise", "--earlier-results", "compete")

    assert results(project) == [(1, "101"), (1, "2"), (2, "3")]
    assert done["status"]["currentOptimalTrial"]["result"]["metrics"][0]["value"] == "2"


def test_after_a_failure_a_changed_program_is_told_how_to_rerun_it(project):
    (script := project.folder / "train.sh").write_text("[ $1 != 1 ] && echo loss=$1")
    project.write("sh train.sh $1", parameters=[X], **ONE_AT_A_TIME).run()
    script.write_text("echo loss=$1")

    refusal = project.tunery("enqueue", "demo", "x=2", status=2).stderr

    assert "`tunery rerun --failed demo --earlier-results compete`" in refusal


def test_a_run_in_the_background_spells_its_advice_for_the_command_line(project):
    (script := project.folder / "train.sh").write_text(f"echo >> begun; {until_exists('go')}; echo loss=$1")
    project.write("sh train.sh $1", parameters=[X], **ONE_AT_A_TIME)
    project.tunery("run", project.file, "--detach")
    project.wait_for_lines("begun", 1)
    script.write_text(script.read_text() + "\ntrue\n")
    project.touch("go")
    wait_until(lambda: "revise" in waiting(project.json("show", "demo")), "the advice")

    assert "--revise" in waiting(project.json("show", "demo"))


def test_changed_data_is_refused_by_name_and_a_comment_is_not(project):
    (data := project.folder / "data.txt").write_text("1")
    (script := project.folder / "train.sh").write_text('echo "loss=$(cat data.txt)"\n')
    project.write("sh train.sh", maxTrialCount=1).run()

    script.write_text(f"# Why.\n{script.read_text()}")
    data.write_text("2")
    refusal = project.tunery("run", project.file, status=2).stderr
    assert ("the file data.txt has changed" in refusal, "train.sh" in refusal) == (True, False)

    done = project.run("--revise", "--earlier-results", "exclude")

    assert results(project) == [(1, "1"), (2, "2")]
    assert done["status"]["currentOptimalTrial"]["result"]["metrics"][0]["value"] == "2"
