"""The dashboard on a cluster: the chart's component, and `tunery dashboard --kube`."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.cluster import PATIENCE
from tests.support.cluster_manifests import experiment
from tests.support.dashboards import chromium, dashboard, fetch
from tests.support.processes import TUNERY, tunery


@pytest.fixture(scope="module")
def teams(cluster, release):
    """Two namespaces, each with a finished experiment of one trial."""
    search = experiment(script="echo loss=2; echo loss=1; echo x is ${trialParameters.x}", maxTrialCount=1)
    search["spec"]["trialTemplate"]["retain"] = True
    with cluster.namespace() as ours, cluster.namespace() as theirs:
        for namespace in (ours, theirs):
            namespace.apply(search)
        for namespace in (ours, theirs):
            namespace.finished("search")
        yield ours, theirs


def trial_of(namespace):
    return namespace.trials("search")[0]["metadata"]["name"]


def check_trial(ask, namespace):
    answer = ask(f"trial?namespace={namespace.name}&trial={trial_of(namespace)}").json
    assert answer["curves"] == [["loss", [[1, 2], [2, 1]]]], answer
    assert "x is 0." in answer["log"]


@pytest.fixture(scope="module")
def url(release):
    release.install({"dashboard": {"enabled": True}})
    with release.namespace.port_forward("service/tunery-dashboard", 6790) as address:
        yield f"http://{address}/"
    release.install()


def viewer_token(namespace, name):
    namespace.kubectl("create", "serviceaccount", name)
    subject = f"--serviceaccount={namespace.name}:{name}"
    namespace.kubectl("create", "rolebinding", name, "--clusterrole=view", subject)
    return namespace.kubectl("create", "token", name).stdout.strip()


def test_a_viewer_sees_what_their_own_token_may_read_for_as_long_as_it_may(teams, url):
    ours, theirs = teams
    token = viewer_token(ours, "viewer")

    def ask(question, token=token):
        return fetch(f"{url}api/{question}", token=token)

    own = f"experiment?namespace={ours.name}&name=search"
    ours.wait(lambda: ask(own).json.get("rows"), "the role to hold")
    assert [ask("experiments", each).status for each in (None, "made-up")] == [401, 401]
    assert [each["namespace"] for each in ask("experiments").json["experiments"]] == [ours.name]
    check_trial(ask, ours)

    others = f"trial={trial_of(theirs)}&name=search&metric=loss"
    for question in ("experiment", "importance", "trial", "curves"):
        assert ask(f"{question}?namespace={theirs.name}&{others}").status == 403
    assert ask(f"curves?namespace={ours.name}&{others}").json == {"curves": []}

    ours.delete("rolebinding", "viewer")
    ours.wait(lambda: ask(own).status == 403, "the viewer to be refused")


def test_a_server_with_an_administrators_kubeconfig_lends_viewers_none_of_its_rights(release, teams):
    ours, theirs = teams
    token = viewer_token(ours, "guest")
    command = [*TUNERY, "serve", "dashboard", "--db-manager", release.db_manager, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stderr.readline())["url"]
            url += f"api/experiment?namespace={theirs.name}&name=search"
            assert [fetch(url, token=each).status for each in ("made-up", token)] == [401, 403]
        finally:
            server.terminate()


def test_the_image_serves_pages_that_take_a_kubernetes_token(teams, url):
    ours, theirs = teams
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(url)
        expect(page.get_by_text("Paste your Kubernetes token")).to_be_visible()
        page.get_by_label("Token").fill(viewer_token(ours, "reader"))
        page.keyboard.press("Enter")
        page.get_by_role("row").filter(has_text=ours.name).get_by_role("link").click()
        expect(page.get_by_label("1 curve of loss")).to_be_visible()
        page.get_by_role("link", name=trial_of(ours)).first.click()
        expect(page.get_by_label("Log", exact=True)).to_contain_text("x is 0.")
        page.goto(f"{url}#/{theirs.name}/search")
        expect(page.get_by_text("You may not read this")).to_be_visible()


def test_on_ones_own_machine_it_follows_the_cluster_and_writes_a_report(teams, tmp_path):
    ours, theirs = teams
    done = tunery("report", "search", "--kube", "-n", ours.name, "-o", tmp_path / "search.html")
    assert done.stderr == f"wrote {tmp_path / 'search.html'}\n"
    assert '"curves":[["loss",[[1,2.0],[2,1.0]]]]' in (tmp_path / "search.html").read_text()

    with dashboard("--kube") as served:

        def ask(question):
            return fetch(f"{served.address}api/{question}", token=served.token)

        assert {ours.name, theirs.name} <= {
            each["namespace"] for each in ask("experiments").json["experiments"]
        }
        check_trial(ask, theirs)
        question, first = f"experiment?namespace={theirs.name}&name=search", trial_of(theirs)
        theirs.wait(lambda: not ask(question).json["loading"], "the first reading")
        question += f"&cursor={ask(question).json['cursor']}"
        theirs.patch("experiment", "search", {"spec": {"maxTrialCount": 2}})
        (row,) = theirs.wait(lambda: ask(question).json["rows"], "the second trial")
        assert row["name"] != first
