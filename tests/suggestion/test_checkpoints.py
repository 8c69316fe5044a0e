import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tunery.errors import CheckpointMissing, TemporaryError
from tunery.suggestion.checkpoints import copy_checkpoint


@pytest.fixture
def parent(tmp_path):
    folder = tmp_path / "parent"
    (folder / "step-2").mkdir(parents=True)
    (folder / "step-2" / "weights").write_text("weights")
    (folder / "optimizer").write_text("moments")
    return folder


@pytest.fixture
def child(tmp_path):
    return tmp_path / "trials" / "child"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_the_child_gets_every_file_with_its_time(parent, child):
    os.utime(parent / "optimizer", (1000, 1000))
    copy_checkpoint(parent, child)
    assert contents(child) == {"step-2/weights": "weights", "optimizer": "moments"}
    assert (child / "optimizer").stat().st_mtime == 1000


def test_a_second_call_keeps_what_the_child_has_written(parent, child):
    copy_checkpoint(parent, child)
    (child / "optimizer").write_text("newer")
    copy_checkpoint(parent, child)
    assert (child / "optimizer").read_text() == "newer"
    assert (parent / "optimizer").read_text() == "moments"


def test_a_source_without_a_file_is_an_error_that_says_so(tmp_path, child):
    with pytest.raises(CheckpointMissing, match="unsaved, is missing"):
        copy_checkpoint(tmp_path / "unsaved", child)
    (tmp_path / "unsaved/step-1").mkdir(parents=True)
    (tmp_path / "unsaved/latest").symlink_to("gone")
    with pytest.raises(CheckpointMissing, match="unsaved, is empty"):
        copy_checkpoint(tmp_path / "unsaved", child)
    assert not child.exists()


def test_a_child_that_has_its_copy_no_longer_needs_the_source(parent, child):
    copy_checkpoint(parent, child)
    shutil.rmtree(parent)
    copy_checkpoint(parent, child)
    assert (child / "optimizer").read_text() == "moments"


def test_an_empty_folder_made_in_advance_is_filled(parent, child):
    child.mkdir(parents=True)
    copy_checkpoint(parent, child)
    assert contents(child) == contents(parent)


def test_a_full_disk_leaves_nothing_and_says_so(parent, child, monkeypatch):
    def copy_one_file_only(source, target):
        if contents(child.parent):
            raise OSError(errno.ENOSPC, "No space left on device")
        shutil.copyfile(source, target)

    monkeypatch.setattr(shutil, "copy2", copy_one_file_only)
    with pytest.raises(TemporaryError, match=r"cannot copy the checkpoint .*No space left"):
        copy_checkpoint(parent, child)
    assert list(child.parent.iterdir()) == []


def test_a_process_that_dies_while_copying_leaves_no_child_and_the_next_call_clears_up(parent, child):
    script = (
        "import os, pathlib, shutil, sys; from tunery.suggestion.checkpoints import copy_checkpoint\n"
        "assert 'grpc' not in sys.modules\n"
        "shutil.copy2 = lambda source, target: (shutil.copyfile(source, target), os._exit(9))\n"
        "copy_checkpoint(*map(pathlib.Path, sys.argv[1:]))"
    )
    assert subprocess.run([sys.executable, "-c", script, parent, child]).returncode == 9
    assert not child.exists()

    copy_checkpoint(parent, child)
    assert contents(child) == contents(parent)
    assert list(child.parent.iterdir()) == [child]


def test_concurrent_calls_make_one_whole_copy(parent, child):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(copy_checkpoint, [parent] * 6, [child] * 6))
    assert contents(child) == contents(parent)
    assert list(child.parent.iterdir()) == [child]


def test_links_are_not_followed_and_those_within_the_checkpoint_lead_into_the_copy(parent, child, tmp_path):
    (parent / "latest").symlink_to(parent / "step-2")
    (parent / "best").symlink_to("step-2")
    (parent / "data").symlink_to(tmp_path / "data")
    os.mkfifo(parent / "pipe")
    copy_checkpoint(parent, child)
    assert (child / "latest").resolve() == (child / "best").resolve() == child / "step-2"
    assert (child / "data").readlink() == tmp_path / "data"
    assert not (child / "pipe").exists()


def test_a_copy_for_any_user_can_be_written_by_all(parent, child):
    copy_checkpoint(parent, child, for_any_user=True)
    assert all(path.stat().st_mode & 0o006 == 0o006 for path in (child, *child.rglob("*")))
