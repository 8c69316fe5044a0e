"""The folder that a trial with `outputs` runs in."""

import errno
import os
import shutil
import subprocess
from pathlib import Path, PurePosixPath

import pytest

from tunery.backends.local.store.home import Home
from tunery.backends.local.trials.workdir import Workdirs
from tunery.spec.template.outputs import Output


@pytest.fixture
def users(tmp_path):
    for name in ("project/data/a.txt", "project/runs/old/x", "project/runs/detect/mine", "beside/b.txt"):
        (tmp_path / "me" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "me" / name).write_text(name)
    return tmp_path / "me/project"


@pytest.fixture
def folder(users):
    folder = Home(users / ".tunery").folder("demo")
    for name in ("one", "two"):
        folder.trial(name).mkdir(parents=True)
    return folder


def opened(folder, users, *paths, trial="one"):
    return Workdirs(folder).open(trial, users, [Output(PurePosixPath(each), False) for each in paths])


def sh(script, cwd):
    return subprocess.run(["sh", "-ec", script], cwd=cwd, check=True, capture_output=True, text=True).stdout


def files(root):
    found = (
        path for path in root.rglob("*") if path.is_file() and ".tunery" not in path.relative_to(root).parts
    )
    return {str(path.relative_to(root)): path.read_text() for path in found}


def test_outputs_are_the_trials_own_and_every_other_path_is_the_users(folder, users):
    before = files(users.parent)
    one, two = (opened(folder, users, "runs/detect", "model.pt", trial=name) for name in ("one", "two"))

    read = sh("cat data/a.txt runs/old/x ../beside/b.txt ../project/data/a.txt; ls runs/detect", one)
    for cwd, text in ((one, "1"), (two, "2")):
        sh(f"rm -r runs/detect; mkdir runs/detect; printf {text} | tee runs/detect/w > t; mv t model.pt", cwd)
    while_running = (folder.trial("one") / "runs/detect/w").read_text()
    for name in ("one", "two"):
        assert Workdirs(folder).close(name) == []

    assert read == "project/data/a.txtproject/runs/old/xbeside/b.txtproject/data/a.txt"
    assert while_running == "1"
    assert files(folder.trial("two")) == {"runs/detect/w": "2", "model.pt": "2"}
    assert not any(path.is_symlink() for path in folder.trial("two").rglob("*"))
    assert (one / "runs/detect/w").read_text() == "1"
    folder.remove()
    assert files(users.parent) == before


@pytest.mark.parametrize("across_file_systems", [False, True])
def test_what_else_a_trial_makes_goes_to_the_users_folder(folder, users, monkeypatch, across_file_systems):
    rename = Path.rename

    def within_one_file_system(source, target):
        if source.is_relative_to(folder.home.path) != target.is_relative_to(folder.home.path):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    if across_file_systems:
        monkeypatch.setattr(Path, "rename", within_one_file_system)
    before = files(users.parent)
    script = "mkdir cache ../up; printf x | tee cache/c runs/new data/d ../up/u"
    sh(script, opened(folder, users, "runs/detect"))

    Workdirs(folder).close("one")
    folder.remove()

    made = ("project/cache/c", "project/runs/new", "project/data/d", "up/u")
    assert files(users.parent) == before | dict.fromkeys(made, "x")


def test_a_file_of_the_users_is_never_replaced_or_removed(folder, users):
    (users / "notes").write_text("mine")
    before = files(users)
    sh("printf new > t; mv t notes; rm -rf data runs", opened(folder, users, "out"))

    assert Workdirs(folder).close("one") == [PurePosixPath("notes")]
    assert files(users) == before
    assert files(folder.trial("one")) == {"work/notes": "new"}
    assert not (folder.trial("one") / "out").is_symlink()


def test_a_link_that_the_trial_puts_in_place_of_a_folder_is_not_followed(folder, users):
    before = files(users)
    sh(f"rm -r runs; ln -s {users}/runs runs", opened(folder, users, "runs/detect"))

    Workdirs(folder).close("one")

    assert files(users) == before


def test_an_output_with_a_name_that_tunery_uses_is_kept_apart(folder, users):
    folder.checkpoint("one").mkdir()
    sh("mkdir checkpoint; printf w > checkpoint/w", opened(folder, users, "checkpoint"))

    Workdirs(folder).close("one")

    assert files(folder.trial("one")) == {"work/checkpoint/w": "w"}


def test_it_is_opened_again_with_its_outputs_after_the_home_has_moved(folder, users, tmp_path):
    sh("mkdir out; printf 1 > out/w", opened(folder, users, "out"))
    shutil.move(folder.home.path, tmp_path / "moved")
    folder = Home(tmp_path / "moved").folder("demo")
    Workdirs(folder).close("one")

    opened(folder, users, "out")
    sh("printf 2 >> out/w; test ! -L out", opened(folder, users, "out"))
    for _ in range(2):
        Workdirs(folder).close("one")

    assert files(folder.trial("one")) == {"out/w": "12"}


def test_a_file_that_the_user_adds_meanwhile_is_found(folder, users):
    workdirs = Workdirs(folder)
    cwd = workdirs.open("one", users, [Output(PurePosixPath("out"), False)])
    (cwd / "data").unlink()
    (users / "late").write_text("late")
    (users / "out").mkdir()
    os.utime(users, (1, 1))

    workdirs.refresh("one")

    assert sorted(path.name for path in cwd.iterdir()) == [".tunery", "late", "runs"]


def test_a_folder_that_the_user_has_removed_can_be_made_again(folder, users):
    opened(folder, users, "out")
    shutil.rmtree(users.parent / "beside")

    assert sh("mkdir ../beside; ls ..", opened(folder, users, "out", trial="two")) == "beside\nproject\n"
