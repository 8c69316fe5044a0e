"""Hosts differ only in their names here, so nothing rests on locks that reach from one to the other."""

import os
from contextlib import aclosing, closing

import pytest

from tunery import host_lock
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import StateFile
from tunery.db_manager import schema
from tunery.db_manager.databases import open_database
from tunery.db_manager.url import DatabaseUrl
from tunery.host_lock import HeldByAnotherHost, HostLock


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mount_as(kind):
        device = tmp_path.stat().st_dev
        line = f"36 25 {os.major(device)}:{os.minor(device)} / /a\\040b rw shared:1 - {kind} files:/home rw\n"
        (tmp_path / "mountinfo").write_text(f"25 1 999:9 / / rw - nfs other:/ rw\n{line}")
        host_lock._is_network_device.cache_clear()

    monkeypatch.setattr(host_lock, "_MOUNTS", tmp_path / "mountinfo")
    yield mount_as
    host_lock._is_network_device.cache_clear()


@pytest.fixture
def on(mount, monkeypatch):
    mount("nfs4")
    monkeypatch.setattr(host_lock, "_TRIES", 1)
    return lambda host: monkeypatch.setattr(host_lock, "host_name", lambda: host)


@pytest.mark.parametrize("kind", ["nfs", "lustre", "fuse.sshfs", "ext4", "fuseblk", "fuse.fuse-overlayfs"])
def test_a_host_is_recorded_only_on_a_network_file_system(tmp_path, mount, kind):
    mount(kind)
    with closing(HostLock(tmp_path)):
        assert (tmp_path / "tunery-hosts").exists() == (kind in ("nfs", "lustre", "fuse.sshfs"))


def test_a_second_host_is_refused_by_name_until_the_firsts_last_holder_has_left(tmp_path, on, mount):
    on("gpu-1")
    first, second = HostLock(tmp_path), HostLock(tmp_path)
    trial = os.dup(second.descriptor)
    first.close()
    second.close()
    on("file-server")
    mount("ext4")
    with pytest.raises(HeldByAnotherHost, match="in use by the host gpu-1"):
        HostLock(tmp_path)
    os.close(trial)
    on("gpu-1")
    HostLock(tmp_path).close()
    on("gpu-2")
    with closing(HostLock(tmp_path)):
        assert os.listdir(tmp_path / "tunery-hosts") == ["gpu-2"]


async def test_a_dead_hosts_databases_are_not_opened_until_its_record_is_removed(tmp_path, on):
    home = Home(tmp_path)
    state, record = home.folder("demo").state, tmp_path / "tunery-hosts/dead"
    state.parent.mkdir(parents=True)
    record.parent.mkdir()
    record.touch()
    on("gpu-2")
    async with aclosing(open_database(DatabaseUrl("sqlite", str(home.default_db)))) as database:
        with pytest.raises(HeldByAnotherHost, match=f"If that host is down, remove {record}"):
            StateFile(state, create=True)
        with pytest.raises(HeldByAnotherHost):
            await schema.migrate(database)
        assert not list(tmp_path.rglob("*.db*"))
        record.unlink()
        StateFile(state, create=True).close()
        await schema.migrate(database)
        assert os.listdir(record.parent) == ["gpu-2"]
    assert os.listdir(record.parent) == []
