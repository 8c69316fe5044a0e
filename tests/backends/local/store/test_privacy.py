import stat

import pytest

from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import Home


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_folder(path, *names):
    for folder in (path, *(path / name for name in names)):
        folder.mkdir()
        folder.chmod(0o755)
    return path


def test_a_new_home_is_private_even_in_a_folder_made_for_it(tmp_path):
    for path in (tmp_path / "new", open_folder(tmp_path / "empty")):
        Home(path).create()
        assert mode(path) == 0o700


def test_opening_an_older_home_closes_it(tmp_path):
    home = open_folder(tmp_path / "home", "locks", "experiments", "notes")
    (home / ".gitignore").write_text("*\n")
    LocalReader(Home(home))
    assert mode(home) == 0o700


def test_a_folder_that_holds_other_things_keeps_its_mode_and_only_our_entries_close(tmp_path):
    home = open_folder(tmp_path / "project", "locks", "experiments", "src")
    (home / "metrics.db").touch(0o644)
    LocalReader(Home(home))
    modes = [mode(home / name) for name in (".", "src", "locks", "experiments", "metrics.db")]
    assert modes == [0o755, 0o755, 0o700, 0o700, 0o600]


@pytest.mark.parametrize("names", [(), ("experiments",)])
def test_reading_a_folder_that_is_no_home_changes_nothing(tmp_path, names):
    folder = open_folder(tmp_path / "project", *names)
    LocalReader(Home(folder))
    assert {mode(path) for path in (folder, *folder.iterdir())} == {0o755}


def test_a_folder_that_all_users_share_stays_open_to_them(tmp_path):
    tmp_path.chmod(0o1777)
    Home(tmp_path).create()
    assert (mode(tmp_path), mode(tmp_path / "experiments")) == (0o1777, 0o700)
