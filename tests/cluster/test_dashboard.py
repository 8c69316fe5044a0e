"""The dashboard on a cluster: the chart's component, and `tunery dashboard --kube`."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.cluster import PATIENCE
from tests.support.cluster_manifests import experiment
from tests.support.dashboards import chromium, dashboard, fetch
from tests.support.processes import TUNERY, tunery
from tests.support.steering_page import buttons, controls, open_trial, submit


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
    release.install({"dashboard": {"enabled": True, "steer": True}})
    with release.namespace.port_forward("service/tunery-dashboard", 6790) as address:
        yield f"http://{address}/"
    release.install()


def viewer_token(namespace, name, role="view"):
    namespace.kubectl("create", "serviceaccount", name)
    subject = f"--serviceaccount={namespace.name}:{name}"
    namespace.kubectl("create", "rolebinding", name, f"--clusterrole={role}", subject)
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


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page


def sign_in(page, url, token):
    page.goto(url)
    expect(page.get_by_text("Paste your Kubernetes token")).to_be_visible()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def open_experiment(page, namespace):
    page.get_by_role("row").filter(has_text=namespace.name).get_by_role("link").click()


def steer(url, token, namespace, operation, trial="", **values):
    """The status of a request that no control offers."""
    return fetch(
        f"{url}api/steer?namespace={namespace.name}&name=search&trial={trial}",
        token=token,
        method="POST",
        headers={"Content-Type": "application/json"},
        body=json.dumps({"operation": operation, "values": list(values.items())}).encode(),
    ).status


def check_only_reads(page, url, token, ours, theirs):
    """The page is signed in, as one who may read our namespace and change nothing."""
    before = ours.get("experiment", "search")["spec"]
    with page.expect_response("**/api/offers?*") as offers:
        open_experiment(page, ours)
    assert offers.value.json() == {"offers": []}
    expect(page.get_by_label("1 curve of loss")).to_be_visible()
    open_trial(page, trial_of(ours))
    expect(page.get_by_label("Log", exact=True)).to_contain_text("x is 0.")
    expect(buttons(page).or_(buttons(page, "trial"))).to_have_count(0)
    page.goto(f"{url}#/{theirs.name}/search")
    expect(page.get_by_text("You may not read this")).to_be_visible()
    assert {
        steer(url, token, ours, "pause"),
        steer(url, token, ours, "enqueue", x="0.5"),
        steer(url, token, ours, "budget", maxTrialCount="9"),
        steer(url, token, ours, "exclude", trial_of(ours)),
    } == {403}
    assert ours.get("experiment", "search")["spec"] == before


def test_in_the_charts_dashboard_a_reader_sees_one_namespace_and_changes_nothing(teams, url, page):
    token = viewer_token(teams[0], "reader")
    sign_in(page, url, token)
    check_only_reads(page, url, token, *teams)


def test_in_the_charts_dashboard_each_viewer_steers_as_far_as_their_token_may(teams, url, namespace, page):
    namespace.apply(experiment(maxTrialCount=1, desiredState="Paused"))
    namespace.kubectl("create", "serviceaccount", "operator")
    namespace.kubectl(
        "create", "role", "patch", "--verb=get,list,watch,patch", "--resource=experiments,trials"
    )
    namespace.kubectl(
        "create", "rolebinding", "patch", "--role=patch", f"--serviceaccount={namespace.name}:operator"
    )
    without_jobs = namespace.kubectl("create", "token", "operator").stdout.strip()
    editor = viewer_token(namespace, "editor", "edit")

    sign_in(page, url, without_jobs)
    open_experiment(page, namespace)
    expect(buttons(page)).to_have_text(["Resume", "Stop"])
    assert steer(url, without_jobs, namespace, "enqueue", x="0.5") == 403
    submit(page, "Stop")
    expect(controls(page)).to_contain_text("it was stopped")
    page.get_by_role("button", name="Sign out").click()

    page.get_by_label("Token").fill(editor)
    page.keyboard.press("Enter")
    expect(buttons(page)).to_have_text(["Change budget", "Enqueue", "Resume"])
    assert "wishes" not in namespace.get("experiment", "search")["spec"]
    submit(page, "Enqueue", x="0.25")
    expect(controls(page)).to_contain_text("x=0.25")
    expect(page.locator('td[data-column="metric loss"]')).to_have_text(["0.25"])
    assert steer(url, editor, teams[1], "pause") == 403


def own_dashboard(namespace, token, folder):
    """`tunery dashboard --kube --steer` of a user who has this token."""
    config = json.loads(namespace.kubectl("config", "view", "--flatten", "--minify", "--output=json").stdout)
    config["users"][0]["user"] = {"token": token}
    config["contexts"][0]["context"]["namespace"] = namespace.name
    (folder / "kubeconfig").write_text(json.dumps(config))
    return dashboard("--kube", "--steer", env=os.environ | {"KUBECONFIG": str(folder / "kubeconfig")})


def test_on_ones_own_machine_it_has_the_rights_of_the_kubeconfig(teams, page, tmp_path):
    ours, theirs = teams
    with own_dashboard(ours, viewer_token(ours, "own-reader"), tmp_path) as served:
        page.goto(served.link)
        check_only_reads(page, served.address, served.token, ours, theirs)

    with own_dashboard(ours, viewer_token(ours, "own-editor", "edit"), tmp_path) as served:
        page.goto(served.link)
        open_experiment(page, ours)
        submit(page, "Change budget", maxFailedTrialCount="1")
        expect(controls(page)).to_contain_text("now has maxTrialCount 1, maxFailedTrialCount 1")
        assert ours.get("experiment", "search")["spec"]["maxFailedTrialCount"] == 1
        open_trial(page, trial_of(ours))
        submit(page, "Exclude", "trial")
        expect(controls(page, "trial").get_by_role("status")).to_contain_text(trial_of(ours))
        page.get_by_role("button", name="Undo exclusion").click()
        expect(buttons(page, "trial")).to_have_text(["Enqueue from here", "Rerun", "Exclude"])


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
