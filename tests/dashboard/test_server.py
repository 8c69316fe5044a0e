"""Whom the server answers, and what it refuses."""

from urllib.parse import urlsplit

import pytest

from tests.support.dashboards import add_copies, dashboard, fetch
from tests.support.projects import Project
from tests.support.waiting import wait_until
from tunery.backends.factory import open_client
from tunery.dashboard.access import Hosts
from tunery.dashboard.queries import DashboardQueries, TrialUpdatesCache
from tunery.dashboard.report import write_report
from tunery.rpc.address import Address

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("runs"))
    project.write('echo "private-words $TUNERY_TRIAL_DIR"; mkdir first && exit 1; echo loss=$1').run()
    return project


@pytest.fixture(scope="module")
def url(runs):
    (runs.folder / "token").write_text(f"{TOKEN}\n")
    options = ("--token-file", runs.folder / "token", "--allow-host", "tunery.example")
    with dashboard("--home", runs.home, *options) as served:
        yield served.address


@pytest.mark.parametrize("question", ["experiments", "experiment", "importance", "trial", "curves"])
def test_every_answer_needs_the_token(url, question):
    assert [fetch(f"{url}api/{question}", token=token).status for token in (None, TOKEN[:-1])] == [401, 401]


@pytest.mark.parametrize("path", ["", "api/experiments"])
def test_it_answers_only_to_its_own_names_and_only_reads(url, path):
    def status(**options):
        return fetch(url + path, token=TOKEN, **options).status

    hosts = ("localhost:1", "Tunery.example", "other.example", "localhost.other.example")
    assert [status(headers={"Host": host}) for host in hosts] == [200, 200, 403, 403]
    assert {status(method=method) for method in ("POST", "PUT", "PATCH", "DELETE")} == {405}


def test_another_site_may_not_call_it(url):
    assert fetch(f"{url}api/experiments", token=TOKEN, headers={"Sec-Fetch-Site": "cross-site"}).status == 403


@pytest.mark.parametrize(
    ("listen", "header", "allowed"),
    [
        ("127.0.0.1:1", "[::1]:6790", True),
        ("127.0.0.1:1", "192.0.2.1", False),
        ("127.0.0.1:1", "", False),
        ("0.0.0.0:1", "192.0.2.1:6790", True),
        ("0.0.0.0:1", "other.example", False),
        ("0.0.0.0:1", ":6790", False),
    ],
)
def test_beyond_loopback_any_address_will_do_but_not_any_name(listen, header, allowed):
    assert Hosts(Address.parse(listen), []).allow(header) == allowed


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("api/experiment", 400, "name: is needed"),
        ("api/experiment?name=..", 400, "is not a name"),
        ("api/experiment?name=demo&namespace=other", 404, "there is no namespace other"),
        ("api/experiment?name=demo&cursor=stale.x", 200, '"whole":true'),
        ("api/trial?trial=none", 404, "there is no trial none"),
        ("api/curves?metric=loss" + "&trial=a" * 61, 400, "at most 60"),
        ("api/importance?name=demo&metric=los", 200, "has no metric 'los'"),
        ("%2e%2e/app.py", 404, "Not Found"),
    ],
)
def test_a_wrong_question_is_told_what_is_wrong(url, path, status, words):
    reply = fetch(url + path, token=TOKEN)
    assert (reply.status, words in reply.text) == (status, True), reply


def test_a_page_is_sent_only_the_trials_that_it_lacks(url, runs):
    def since(cursor):
        return fetch(f"{url}api/experiment?name=demo&cursor={cursor}", token=TOKEN).json

    wait_until(lambda: not since("")["loading"], "the first reading")
    first = since("")
    assert (len(first["rows"]), since(first["cursor"])["rows"]) == (3, [])
    add_copies(runs.home, "demo", 1, sum)
    assert [row["name"] for row in since(first["cursor"])["rows"]] == ["demo-copy0"]


async def test_a_long_first_reading_comes_in_parts_that_hold_each_trial_once(runs):
    runs.write(name="long", maxTrialCount=1).run()
    add_copies(runs.home, "long", 199, sum)
    queries = DashboardQueries(open_client(home=runs.home), TrialUpdatesCache())
    parts = [await queries.experiment("", "long", "", patience=0)]
    while parts[-1]["loading"]:
        parts.append(await queries.experiment("", "long", parts[-1]["cursor"], patience=0))
    assert len(parts) > 1
    assert [row["index"] for part in parts for row in part["rows"]] == list(range(200))


def test_with_no_token_given_it_makes_one_for_its_link(runs):
    with dashboard("--home", runs.home) as served:
        replies = [fetch(f"{served.address}api/experiments", token=each) for each in (None, served.token)]
    assert [reply.status for reply in replies] == [401, 200]


async def test_a_report_holds_logs_and_paths_only_on_request(runs, tmp_path):
    client, file = open_client(home=runs.home), tmp_path / "report.html"
    for logs in (False, True):
        await write_report(client, ["demo"], file, logs=logs)
        assert [words in file.read_text() for words in ("private-words", str(runs.folder))] == [logs] * 2
    await client.close()


def test_a_command_that_cannot_work_says_why(url, runs):
    for arguments, words in (
        (("dashboard", "--db", "mysql://me:s3cret@db/points"), "can read a password on a command line"),
        (("dashboard", "--listen", urlsplit(url).netloc), "choose another port"),
        (("report", "demo", "-o", "missing/demo.html"), "there is no folder missing"),
        (("report", "dmeo"), "there is no experiment dmeo"),
    ):
        assert words in runs.tunery(*arguments, status=2).stderr
    assert not list(runs.folder.glob("*.html"))
