import os

from tunery.rpc.socket_folder import socket_folder


def test_a_folder_that_was_removed_is_made_again_under_its_name(tmp_path):
    assert socket_folder(tmp_path / "sockets") == tmp_path / "sockets"
    assert (tmp_path / "sockets").stat().st_mode & 0o777 == 0o700


def test_another_users_folder_is_not_used_and_neither_is_a_long_tmpdir(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / ("long" * 30)))
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    folder = socket_folder(tmp_path)
    folder.rmdir()
    assert folder != tmp_path
    assert len(str(folder / "early-stopping")) < 104
