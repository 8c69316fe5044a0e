"""One experiment's state file is damaged, in a copy of a stored home."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tunery
from tests.support.processes import tunery as run_tunery
from tunery.backends.factory import open_client
from tunery.dashboard.queries import DashboardQueries, TrialUpdatesCache
from tunery.errors import Damaged

STORED = Path(__file__).parents[1] / "stored/0.1.0/home"


def changed(sql):
    def change(path):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(sql)

    return change


DAMAGE = {
    "random": lambda path: path.write_bytes(random.Random(1).randbytes(20_000)),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "empty": lambda path: path.write_bytes(b""),
    "experiment-row": changed("UPDATE experiment SET document = '{\"a'"),
    "trial-row": changed("UPDATE trials SET status = '{' WHERE id = 2"),
    "not-text": changed("UPDATE experiment SET status = CAST(x'ff' AS TEXT)"),
}


def damaged_home(folder, kind):
    home = shutil.copytree(STORED, folder / "home")
    DAMAGE[kind](home / "experiments/finished/state.db")
    return home


@pytest.mark.parametrize("kind", DAMAGE)
async def test_it_is_listed_as_damaged_the_others_are_served_and_delete_removes_it(tmp_path, kind):
    home = damaged_home(tmp_path, kind)
    (home / "metrics.db").unlink()
    client = open_client(home=home)
    view = await DashboardQueries(client, TrialUpdatesCache()).experiments()
    assert [each["name"] for each in view["experiments"]] == ["extended", "interrupted"]
    assert [each["name"] for each in view["damaged"]] == ["finished"]
    assert (await client.trial("interrupted-3m2ivasb")).experiment_name == "interrupted"
    with pytest.raises(Damaged, match=r"state\.db is damaged: .*delete"):
        await client.experiment("finished")

    await client.delete("finished")
    assert sorted(each.name for each in (home / "experiments").iterdir()) == ["extended", "interrupted"]


def test_the_command_line_and_the_client_list_it_and_its_points_go_with_it(tmp_path):
    home = damaged_home(tmp_path, "random")
    listed = run_tunery("list", "--home", home)
    assert (listed.returncode, listed.stdout.splitlines()[-1].split()) == (0, ["finished", "Damaged"])
    client = tunery.Client(home=home)
    assert client.experiments()[-1]["status"]["conditions"][0]["type"] == "Damaged"

    client.delete("finished")
    with closing(sqlite3.connect(home / "metrics.db")) as db:
        owners = {name.split("-")[0] for (name,) in db.execute("SELECT trial_name FROM observation_logs")}
    assert owners == {"extended", "interrupted"}
