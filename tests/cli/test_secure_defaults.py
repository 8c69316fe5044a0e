"""What the commands refuse unless they are told otherwise."""

import json
import re
import runpy

import pytest
import typer
from typer.testing import CliRunner

from tests.support.outside import ROOT
from tunery.cli.commands.db import DatabaseOption
from tunery.cli.main import application
from tunery.cli.server_options import server_command
from tunery.errors import InvalidInput

OPEN = ("--listen", "0.0.0.0:6789")
TLS = ("--tls-cert", "crt", "--tls-key", "key")
TOKEN = {"TUNERY_SERVER_TOKEN": "t0ken"}


@server_command(port=6789)
def serve(options, db: DatabaseOption = None):
    """Takes the options of a service, and listens nowhere."""
    print(options.listen)


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr("tunery.logs.configure_logging", lambda *_: None)
    app = typer.Typer()
    app.command()(serve)
    return lambda arguments, env=None: CliRunner().invoke(app, arguments, env=env, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "env"), [(OPEN, {}), (OPEN, TOKEN), ((*OPEN, *TLS), {}), (("--listen", "[::]:1"), {})]
)
def test_an_unprotected_service_does_not_listen_beyond_loopback(start, arguments, env):
    with pytest.raises(InvalidInput, match=r"other machines can reach .* add --insecure"):
        start(arguments, env)


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        (TLS, TOKEN),
        ((*TLS, "--tls-client-ca", "ca"), {}),
        (("--insecure",), {}),
        ((), {"TUNERY_SERVER_INSECURE": "true"}),
    ],
)
def test_it_does_when_protected_or_told_by_name(start, arguments, env):
    assert start([*OPEN, *arguments], env).stdout == "0.0.0.0:6789\n"


def test_the_images_commands_for_katib_start(start):
    commands = map(json.loads, re.findall(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE))
    assert [start(each[2:]).stdout for each in commands] == ["0.0.0.0:6788\n", "0.0.0.0:6789\n"]


def test_a_password_is_refused_on_the_command_line_but_not_in_a_variable(start):
    with pytest.raises(InvalidInput, match="set DB_PASSWORD") as refusal:
        start(["--db", "mysql://me:s3cret@db/points"])
    assert "s3cret" not in str(refusal.value)
    assert start([], {"TUNERY_DB": "mysql://me:s3cret@db/points"}).exit_code == 0
    assert start(["--db", "mysql://me@db/points"]).exit_code == 0


def test_every_command_checks_its_db_option():
    commands = [typer.main.get_command(application([]))]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
    checked = {
        each.name: option.callback for each in commands for option in each.params if option.name == "db"
    }
    assert {"run", "prune", "bench", "db-manager"} <= checked.keys()
    assert not [name for name, callback in checked.items() if callback is None]


@pytest.mark.parametrize("in_a_job", [True, False])
def test_the_sidecar_of_a_job_from_the_first_release_needs_no_flag(monkeypatch, in_a_job):
    monkeypatch.setattr("os.environ", {"POD_UID": "1"} if in_a_job else {})
    app = typer.Typer()
    app.command()(runpy.run_path(f"{ROOT}/services/tunery/cli/commands/serve/sidecar.py")["command"])
    [insecure] = [each for each in typer.main.get_command(app).params if each.name == "insecure"]
    assert insecure.default is in_a_job
