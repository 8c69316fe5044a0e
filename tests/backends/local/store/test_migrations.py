"""The step from format 1. tests/sdk/test_stored_tune.py resumes the result."""

import io
import pickle
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import cloudpickle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tunery.spec
from tests.support.stored import FIRST_RELEASE
from tunery.backends.local.store import migrations
from tunery.backends.local.store.state import StateFile
from tunery.errors import TemporaryError

STORED = FIRST_RELEASE / "tune/home/experiments/halfway"
[OLD] = [file.name for file in STORED.glob("*.pickle")]
WHOLE = (STORED / OLD).read_bytes()


def migrated(content):
    """The function's new file, or None, in place of this old one."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(STORED / "state.db", folder := Path(name))
        (folder / OLD).write_bytes(content)
        with closing(StateFile(folder / "state.db", create=True)) as state:
            assert len(state.trial_names()) == 3
            assert state.experiment().spec.trial_template.command[0] == "tunery-function"
        [file] = folder.glob("*.pickle")
        return None if file.name == OLD else file.read_bytes()


def after_migration(value):
    file = io.BytesIO(migrated(pickle.dumps(([], {})) + cloudpickle.dumps(value)))
    pickle.load(file)
    return pickle.load(file)


@settings(max_examples=15)
@given(
    st.recursive(
        st.sampled_from(["tunery.sdk.reporting", "report", b"\x93" * 70_000]) | st.text() | st.integers(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.tuples(inner, inner),
    )
)
def test_the_users_own_values_stay_as_they_are(value):
    assert after_migration(value) == value


def test_an_inner_module_that_cloudpickle_added_is_no_longer_imported():
    assert after_migration(tunery.spec) is tunery


@settings(max_examples=15)
@given(st.integers(0, len(WHOLE) - 1))
def test_the_results_open_although_the_function_is_cut_short(length):
    assert migrated(WHOLE[:length]) != migrated(WHOLE)


def test_a_migration_that_fails_half_way_is_done_again(tmp_path, monkeypatch):
    def to_format_2(db, folder, whole=migrations.to_format_2):
        whole(db, folder)
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode = sqlite3.SQLITE_IOERR
        raise error

    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    with closing(StateFile(tmp_path / "state.db")) as state:
        before = state.experiment()
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "to_format_2", to_format_2)
            with pytest.raises(TemporaryError):
                state.migrate()
        assert (state.experiment(), (tmp_path / OLD).read_bytes()) == (before, WHOLE)

        state.migrate()
    assert [file.read_bytes() for file in tmp_path.glob("*.pickle")] == [migrated(WHOLE)]
