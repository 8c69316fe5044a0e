"""Steering from the page, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.dashboards import dashboard, fetch
from tests.support.projects import Project, X, until_exists
from tests.support.steering_page import buttons, controls, form, open_trial, submit
from tests.support.waiting import wait_until

ODD = "<img src=x onerror=alert(1)>"
KIND = {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["plain", ODD]}}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("steered"))
    yield project
    project.kill_trials()


@pytest.fixture(scope="module")
def served(runs, tmp_path_factory):
    """From another folder than the experiments'."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    with dashboard("--home", runs.home, "--steer", cwd=elsewhere, env=runs.env) as started:
        yield started


def visit(page, served, name):
    page.goto(served.link)
    page.get_by_role("link", name=name, exact=True).click()


def ended(runs, name):
    runs.tunery("wait", name)
    return runs.trials(name)


def expect_wish(page, answer, subject="trial"):
    """On a slow machine, the answer comes before the controller has taken the wish up."""
    expected = re.compile(f"{re.escape(answer)}|recorded, but not carried out yet")
    expect(controls(page, subject).get_by_role("status")).to_contain_text(expected)


def point(trial):
    return [each["value"] for each in trial["spec"]["parameterAssignments"]]


def test_an_ended_experiment_goes_on_in_its_own_folder(page, runs, served):
    (runs.folder / "train.sh").write_text('echo "loss=$1"')
    runs.write(
        name="ended",
        template={"command": ["sh", "train.sh", "${trialParameters.x}", "${trialParameters.kind}"]},
        parameters=[X, KIND],
        initialPoints=[{"x": "0.5", "kind": ODD}],
        maxTrialCount=1,
    ).run()
    [first] = (each["metadata"]["name"] for each in runs.trials("ended"))
    visit(page, served, "ended")
    expect(buttons(page)).to_have_text(["Change budget", "Enqueue", "Confirm finalists"])

    open_trial(page, first)
    controls(page, "trial").get_by_role("button", name="Enqueue from here").press("Enter")
    x = form(page).get_by_label("x", exact=True)
    expect(x).to_be_focused()
    expect(x).to_have_value("0.5")
    x.fill("2")
    page.keyboard.press("Enter")
    refusal = runs.tunery("enqueue", "ended", "x=2", status=2).stderr.strip().removeprefix("error: ")
    expect(x).to_have_accessible_description(f"{refusal} From 0 to 1.")
    x.fill("0.25")
    page.keyboard.press("Enter")
    expect(controls(page, "trial")).to_contain_text(f" x=0.25 kind={ODD}")
    expect(controls(page, "trial")).not_to_contain_text("tunery")
    expect(page.get_by_role("button", name="Enqueue from here")).to_be_focused()
    assert point(ended(runs, "ended")[1]) == ["0.25", ODD]

    submit(page, "Exclude", "trial")
    expect_wish(page, f"{first} is excluded")
    assert ended(runs, "ended")[0]["status"]["excluded"]
    page.get_by_role("button", name="Undo exclusion").click()
    expect_wish(page, f"{first} counts again")

    (runs.folder / "train.sh").write_text('echo "loss=$1" # fixed')
    submit(page, "Rerun", "trial")
    choice = form(page).get_by_label("Have you changed the program?")
    expect(choice).to_have_attribute("aria-invalid", "true")
    expect(form(page)).to_contain_text("train.sh changed after the results of ended")
    choice.select_option(label="Yes, and the other results still hold")
    form(page).get_by_role("button", name="Rerun").click()
    expect_wish(page, "1 trial runs again")
    assert ended(runs, "ended")[2]["spec"]["wish"]["replaces"] == first
    page.keyboard.press("Escape")

    submit(page, "Change budget", maxTrialCount="2", maxDuration="soon")
    expect(form(page).get_by_label("maxDuration")).to_be_focused()
    expect(form(page)).to_contain_text("spec.maxDuration: expected a duration such as 90s")
    form(page).get_by_label("maxDuration").fill("1d")
    page.keyboard.press("Enter")
    expect(controls(page)).to_contain_text("ended now has maxTrialCount 2, maxDuration 1d")
    assert len(ended(runs, "ended")) == 4

    submit(page, "Confirm finalists", top="1", repeats="1")
    expect(form(page).get_by_label("repeats")).to_have_attribute("aria-invalid", "true")
    form(page).get_by_label("repeats").fill("2")
    page.keyboard.press("Enter")
    expect_wish(page, "2 times each", "experiment")
    assert [each["status"]["conditions"][-1]["type"] for each in ended(runs, "ended")] == ["Succeeded"] * 6


def test_a_running_experiment_is_paused_stopped_and_resumed(page, runs, served):
    script = f'mkdir failed && exit 1; touch "started-$1"; {until_exists("go-$1")}; echo loss=$1'
    points = [{"x": each} for each in ("0.1", "0.2", "0.3")]
    runs.write(script, name="busy", parallelTrialCount=1, initialPoints=points).run("--detach")
    wait_until((runs.folder / "started-0.2").exists, "the second trial")
    second = runs.trials("busy")[1]["metadata"]["name"]
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, served, "busy")

    controls(page).get_by_role("button", name="Stop").click()
    expect(form(page).get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(form(page)).to_have_count(0)
    assert "desiredState" not in runs.json("show", "busy")["spec"]
    controls(page).get_by_role("button", name="Pause").press("Enter")
    expect(controls(page)).to_contain_text("busy is paused")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()

    open_trial(page, second)
    expect(controls(page)).not_to_contain_text("busy is paused")
    expect(buttons(page, "trial")).to_have_text(["Enqueue from here", "Kill", "Exclude"])
    submit(page, "Kill", "trial")
    expect_wish(page, f"{second} has ended")
    expect(controls(page, "trial").get_by_role("status")).to_be_focused()
    expect(buttons(page, "trial")).to_have_text(["Enqueue from here", "Rerun", "Exclude"])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Resume").click()
    expect(controls(page)).to_contain_text("busy goes on")
    wait_until((runs.folder / "started-0.3").exists, "the third trial")

    runs.touch("go-0.1")
    submit(page, "Stop")
    expect(controls(page)).to_contain_text("stopped")
    assert not runs.live_attempts()
    submit(page, "Change budget", maxTrialCount="4")
    expect(controls(page)).to_contain_text("does not go on before you resume it")
    submit(page, "Rerun failed")
    expect_wish(page, "1 trial runs again; the rest of the search stays stopped", "experiment")
    states = [each["status"]["conditions"][-1]["type"] for each in ended(runs, "busy")]
    assert states == ["Failed", "Killed", "Killed", "Succeeded"]
    expect(buttons(page).filter(has_text="Rerun failed")).to_have_count(0)
    expect(page.locator(".budget")).to_have_text("it was stopped; 1 rerun on top of the budget")
    assert "; 1 on top of the budget" in runs.tunery("show", "busy").stdout
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.fixture(scope="module")
def idle(runs):
    runs.write(name="idle", maxTrialCount=1).run()
    return runs.json("show", "idle")["spec"]


def post(served, body, query="name=idle", **headers):
    headers = {"Authorization": f"Bearer {served.token}", "Content-Type": "application/json"} | {
        name.replace("_", "-"): value for name, value in headers.items()
    }
    return fetch(
        f"{served.address}api/steer?{query}", method="POST", headers=headers, body=json.dumps(body).encode()
    )


def test_only_its_own_page_with_the_token_may_steer(runs, served, idle):
    for headers, status in (
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "other.example"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content_Type": "text/plain"}, 403),
    ):
        assert post(served, {"operation": "pause"}, **headers).status == status, headers
    assert fetch(f"{served.address}api/steer?name=idle&operation=pause", token=served.token).status == 404
    assert fetch(f"{served.address}api/steer", method="OPTIONS").status == 405
    assert runs.json("show", "idle")["spec"] == idle


def test_a_wrong_request_is_told_what_is_wrong_and_changes_nothing(runs, served, idle):
    for operation, values, words, field in (
        ("delete", [], "there is no 'delete'", ""),
        ("kill", [], "there is no 'kill' for idle", ""),
        ("enqueue", [["x", 1]], "pairs of text", ""),
        ("enqueue", [["x", "\ud800"]], "pairs of text", ""),
        ("enqueue", [["x", None]], "at least one parameter", ""),
        ("enqueue", [["x", "nan"]], "x cannot be 'nan'", "x"),
        ("confirm", [["top", "9" * 5000]], "top: needs a whole number", "top"),
        ("budget", [], "change at least one of maxTrialCount", ""),
        ("budget", [["trialTemplate", None]], "and nothing else", ""),
        ("budget", [["maxTrialCount", "0"]], "spec.maxTrialCount: ", "maxTrialCount"),
        ("budget", [["maxTrialCount", "1.5"]], "spec.maxTrialCount: ", "maxTrialCount"),
    ):
        reply = post(served, {"operation": operation, "values": values})
        assert (reply.status, words in reply.json["error"], reply.json["field"]) == (400, True, field), reply
    assert post(served, {"operation": "pause"}, "name=..").status == 400
    assert runs.json("show", "idle")["spec"] == idle


def test_without_the_flag_and_in_a_report_nothing_is_offered(page, runs, idle):
    with dashboard("--home", runs.home) as reading:
        with page.expect_response("**/api/offers?*") as offers:
            visit(page, reading, "idle")
        assert offers.value.json() == {"offers": None}
        expect(page.get_by_role("heading", name="idle")).to_be_visible()
        expect(buttons(page)).to_have_count(0)
        reply = post(reading, {"operation": "pause"})
        assert (reply.status, "--steer" in reply.json["error"]) == (403, True)
        page.goto("about:blank")
    assert runs.json("show", "idle")["spec"] == idle

    runs.tunery("report", "idle")
    page.goto((runs.folder / "idle.html").as_uri())
    expect(page.get_by_role("heading", name="idle")).to_be_visible()
    expect(buttons(page)).to_have_count(0)
