"""The pages of finished experiments, served and as a report, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import tunery
from tests.support.dashboards import add_copies, column, command
from tests.support.projects import Project, X

MARKUP = "</script><img/src=x/onerror=alert(1)>"
LOSSES = ["0.5", "0.3", "0.7", "0.1", "0.6", "0.2", "0.8", "0.4"]
SCRIPT = f"""
case $1 in
  0.9) echo loss=9; echo loss=9; exec sleep 600;;
  0.95) printf 'old\\rnew \\033[31mred\\n'; echo '{MARKUP}'; exit 3;;
  *) echo loss=1; echo loss=1; echo loss=$1;;
esac"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`demo` has eight trials that succeed, one that is stopped early and one that fails."""
    project = Project(tmp_path_factory.mktemp("runs"))
    log_range = {"min": "0.0001", "max": "1", "distribution": "logUniform"}
    project.write(
        template=command(SCRIPT, "x", "rate", "kind"),
        parameters=[
            X,
            {"name": "rate", "parameterType": "double", "feasibleSpace": log_range},
            {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["plain", MARKUP]}},
        ],
        parameterConditions=[{"parameter": "rate", "when": "kind", "in": ["plain"]}],
        initialPoints=[
            {"x": x, "kind": ["plain", MARKUP][at % 2]} for at, x in enumerate([*LOSSES, "0.9", "0.95"])
        ],
        earlyStopping={
            "algorithmName": "medianstop",
            "algorithmSettings": [{"name": "start_step", "value": 2}],
        },
        maxTrialCount=10,
        maxFailedTrialCount=5,
        parallelTrialCount=1,
    ).run()
    yield project
    project.kill_trials()


@pytest.fixture
def demo(page, url):
    page.goto(f"{url}#/demo")
    return page


def check_views(page):
    for description in (
        "loss of 9 trials, in order. The best is 0.1, in trial 4",
        "9 curves of loss, 1 stopped early",
        "loss against rate, on a log axis",
        "loss against kind",
        re.compile("10 trials in .*, in 1 slot$"),
    ):
        expect(page.get_by_label(description).locator("canvas").first).to_be_visible()
    expect(page.locator(".shares dt").first).to_have_text("x")
    expect(page.locator(".tile").last).to_contain_text(re.compile("4%about 1 evaluation.*stopping 1 trial"))
    expect(page.locator(".axis-name")).to_have_text(["x", "rate log", "kind", "loss"])
    expect(column(page, "metric loss")).to_have_text([*sorted(LOSSES), "9", ""])


def check_failed_trial(page):
    page.get_by_role("row").filter(has_text="Failed").get_by_role("link").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Log")).to_have_text(f"new red\n{MARKUP}")
    expect(dialog.locator(".why")).to_contain_text(re.compile(r"Why it failed.*exit status 3", re.DOTALL))
    expect(dialog.locator(".facts").first).to_contain_text(
        f"kind{MARKUP}rateinactive: only when kind is plain"
    )
    expect(page.locator("img")).to_have_count(0)


def test_the_list_leads_to_every_view_and_to_a_failure_whose_text_stays_text(page, url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    expect(page.get_by_role("row").filter(has_text="demo")).to_contain_text("10 / 10loss 0.1")
    page.get_by_role("link", name="demo").click()
    check_views(page)
    check_failed_trial(page)
    assert all(each.startswith(url) for each in asked)


def test_a_report_has_the_same_views_and_asks_for_nothing(page, runs, tmp_path):
    file = tunery.Client(home=runs.home).report("demo", tmp_path / "shared.html", logs=True)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file.as_uri())
    check_views(page)
    check_failed_trial(page)
    assert [each for each in asked if not each.startswith("data:")] == [file.as_uri()]
    assert "exec sleep" not in file.read_text(), "a template may hold secrets"


def test_a_report_without_logs_still_says_why_a_trial_was_stopped(page, runs, tmp_path):
    file = tunery.Client(home=runs.home).report("demo", tmp_path / "plain.html")
    page.goto(file.as_uri())
    reason = "the best loss by evaluation 2 was 9, above the bar of 1 for that evaluation"
    expect(page.locator(".trials .note")).to_have_text([reason])
    page.get_by_role("row").filter(has_text="Stopped early").get_by_role("link").click()
    expect(page.get_by_role("dialog").locator(".why")).to_contain_text(reason)
    assert "exit status 3" not in file.read_text()


def test_a_stop_beyond_the_scale_gets_no_cross_at_its_edge(demo):
    crosses = """async (clip) => {
      const { curvesPicture } = await import("./charts/curves.js");
      const usual = Array.from({ length: 20 }, (_, step) => [step, 1 + step / 100]);
      const stopped = (name) => ({ name, state: "EarlyStopped" });
      const curves = new Map([[stopped("near"), usual], [stopped("far"), [[0, 60], [1, 50]]]]);
      const scene = { metric: {}, fitting: () => ({ clip }) };
      const { series, y } = curvesPicture(scene, curves, () => ({ colour: "EarlyStopped" }));
      const { data } = series.find((each) => each.symbol.startsWith("path"));
      return data.map(([, up]) => y.value(up));
    }"""
    assert demo.evaluate(crosses, "minimize") == pytest.approx([1.19])
    assert demo.evaluate(crosses, "") == pytest.approx([1.19, 50])


def test_a_report_of_several_compares_them_and_leads_to_each(page, tmp_path):
    project = Project(tmp_path)
    for name in ("first", "second"):
        template = command(f"echo loss=$1 # secret of {name}", "x", "kind")
        kind = {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": [name + MARKUP]}}
        project.write(name=name, template=template, parameters=[X, kind], maxTrialCount=1).run()
    file = tunery.Client(home=project.home).report(["first", "second"], tmp_path / "both.html")
    assert "secret of" not in file.read_text()

    page.goto(file.as_uri())
    expect(page.get_by_label(re.compile("^By trials: first reaches .*, second reaches"))).to_be_visible()
    expect(page.get_by_label(re.compile("^By compute: first reaches .*, second reaches"))).to_be_visible()
    expect(page.get_by_role("cell", name="second" + MARKUP)).to_be_visible()
    expect(page.get_by_text("the trial template differs")).to_be_visible()
    page.get_by_role("link", name="second", exact=True).click()
    expect(page.get_by_role("heading", name="second", exact=True)).to_be_visible()
    page.get_by_role("link", name="Tunery").click()
    expect(page.get_by_role("heading", name="2 experiments")).to_be_visible()


def test_dragging_along_axes_filters_the_table_and_the_curves(demo):
    track = demo.locator(".track").first.bounding_box()
    demo.mouse.move(track["x"] + 10, track["y"] + track["height"] * 0.85)
    demo.mouse.down()
    demo.mouse.move(track["x"] + 10, track["y"] + track["height"] * 0.45)
    demo.mouse.up()
    expect(column(demo, "parameter x")).to_have_text(["0.2", "0.3", "0.4", "0.5"])
    assert demo.locator(".track").first.bounding_box() == track, "the axis must not move under the pointer"

    demo.get_by_role("button", name="kind: plain").click()
    expect(column(demo, "parameter x")).to_have_text(["0.5"])
    expect(demo.get_by_label("1 curve of loss")).to_be_visible()

    demo.get_by_label("Find trials").fill("no such trial")
    expect(demo.get_by_text("No trial passes the filters.")).to_be_visible()
    demo.get_by_role("button", name="Clear filters").click()
    demo.get_by_role("button", name="Stopped early").click()
    expect(column(demo, "parameter x")).to_have_text(["0.9"])


def test_the_keyboard_filters_sorts_and_opens_trials(demo):
    for _ in range(3):
        demo.get_by_role("slider", name="Highest x").press("PageDown")
    demo.get_by_role("button", name="x", exact=True).press("Enter")
    demo.keyboard.press("Enter")
    expect(column(demo, "parameter x")).to_have_text(["0.2", "0.1"])

    demo.keyboard.press("Tab")
    while not demo.locator("a:focus").count():
        demo.keyboard.press("Tab")
    demo.keyboard.press("Enter")
    expect(demo.get_by_role("dialog").get_by_label("loss, from 1 to 0.2")).to_be_visible()
    demo.keyboard.press("ArrowRight")
    expect(demo.get_by_role("dialog").get_by_label("loss, from 1 to 0.1")).to_be_visible()
    demo.keyboard.press("Escape")
    expect(demo.locator("td a").first).to_be_focused()
    expect(demo).to_have_url(re.compile(r"#/demo\?max.parameter\+x=0.25&sort=parameter\+x&order=desc$"))

    demo.get_by_label("loss of 9 trials").press("Home")
    expect(demo.locator(".tooltip .results")).to_have_text("loss0.1")
    demo.keyboard.press("Enter")
    expect(demo.get_by_role("dialog")).to_contain_text("trial 4")


def test_the_theme_follows_the_system_until_it_is_switched(demo):
    root = demo.locator("html")
    expect(root).to_have_css("color-scheme", "light")
    demo.emulate_media(color_scheme="dark")
    expect(root).to_have_css("color-scheme", "dark")
    demo.get_by_label("Switch between").click()
    demo.reload()
    expect(root).to_have_css("color-scheme", "light")


def test_a_phone_needs_no_sideways_scrolling(demo):
    demo.set_viewport_size({"width": 360, "height": 700})
    expect(demo.get_by_label("loss of 9 trials")).to_be_visible()
    assert demo.locator("html").evaluate("root => root.scrollWidth") == 360


def test_an_address_that_names_nothing_says_so(page, url):
    page.goto(f"{url}#/dmeo")
    expect(page.locator("main")).to_contain_text(re.compile("there is no experiment dmeo.*demo"))
    page.goto(f"{url}#/demo?trial=demo-none")
    expect(page.get_by_role("dialog")).to_contain_text("no such trial")


def test_the_front_leaves_out_beaten_and_infeasible_trials(page, runs, url):
    objective = {
        "type": "minimize",
        "objectiveMetricName": "loss",
        "additionalObjectives": [{"type": "maximize", "metricName": "speed"}],
        "constraints": [{"metricName": "loss", "min": 0.15}],
    }
    script = "echo loss=$1; [ $1 = 0.3 ] && echo speed=0 || echo speed=$1"
    points = [{"x": x} for x in ("0.1", "0.2", "0.3", "0.4")]
    runs.write(script, name="front", objective=objective, initialPoints=points, maxTrialCount=4).run()
    page.goto(f"{url}#/front")
    expect(page.get_by_label("loss against speed, with 2 trials on the front")).to_be_visible()
    expect(page.get_by_label("The best is 0.2")).to_be_visible()
    expect(column(page, "metric loss")).to_have_text(["0.2", "0.3", "0.4", "0.1"])
    expect(page.get_by_text("Importance needs 8 trials")).to_be_visible()
    page.get_by_role("combobox", name="Across").select_option("loss")
    page.reload()
    expect(page.get_by_label("speed against loss, with 2 trials on the front")).to_be_visible()
    page.get_by_role("button", name="Pareto front").click()
    expect(column(page, "metric loss")).to_have_text(["0.2", "0.4"])


def test_a_trial_that_lacks_an_objective_is_not_the_best_so_far(page, runs, url):
    speed = {"type": "minimize", "metricName": "time"}
    objective = {"type": "minimize", "objectiveMetricName": "loss", "additionalObjectives": [speed]}
    script = "[ $1 = 0.1 ] && echo loss=0 || echo loss=0.123456789 time=$1"
    points = [{"x": x} for x in ("0.1", "0.3", "0.2")]
    runs.write(script, name="lacking", objective=objective, initialPoints=points).run()
    page.goto(f"{url}#/lacking")
    expect(page.get_by_label("The best is 0.12346")).to_be_visible()
    expect(column(page, "parameter x")).to_have_text(["0.2", "0.3", "0.1"])
    expect(column(page, "metric loss")).to_have_text(["0.12346", "0.12346", ""])


def test_a_trial_of_an_architecture_search_shows_its_network(page, runs, url):
    sizes = {"name": "size", "parameterType": "categorical", "feasibleSpace": {"list": ["3", "5"]}}
    config = {
        "graphConfig": {"numLayers": 2, "inputSizes": [8, 8], "outputSizes": [10]},
        "operations": [{"operationType": "convolution", "parameters": [sizes]}],
    }
    runs.write(
        name="nas",
        template=command("echo loss=1", "architecture", "nn_config"),
        algorithm={"algorithmName": "enas"},
        parameters=None,
        nasConfig=config,
        maxTrialCount=1,
    ).run()
    page.goto(f"{url}#/nas")
    column(page, "parameter layer 1").get_by_text(re.compile("convolution [35]")).click()
    nodes = ["input 8 x 8", *[re.compile("convolution size=[35]")] * 2, "output 10"]
    expect(page.locator(".network title")).to_have_text(nodes)


def test_a_crowd_is_thinned_in_the_plots_but_filtered_whole(page, runs, url, tmp_path):
    runs.write(name="crowd", maxTrialCount=1, initialPoints=[{"x": "0.5"}]).run()
    add_copies(runs.home, "crowd", 999, lambda values: values[0])
    notice = runs.tunery("report", "crowd").stderr
    assert "it has all 1000 trials, and the curves of 200 of them" in notice

    page.goto((runs.folder / "crowd.html").as_uri())
    expect(page.get_by_label("loss of 1,000 trials").locator("canvas").first).to_be_visible()
    expect(page.locator('[data-view="parallel"]')).to_contain_text("600 of 1,000")
    page.get_by_label("Last page").click()
    expect(page.get_by_text("991–1,000 of 1,000")).to_be_visible()
    page.get_by_label("Find trials").fill("copy99")
    expect(page.get_by_text("1–10 of 10")).to_be_visible()


def test_results_go_by_step_and_a_diverged_trial_comes_after_the_others(page, project, tmp_path):
    script = "echo epoch=100 loss=$1; echo epoch=200 loss=0.3; [ $1 = 0.5 ] || echo epoch=300 loss=nan"
    project.write(
        script,
        initialPoints=[{"x": "0.1"}, {"x": "0.5"}],
        maxTrialCount=2,
        earlyStopping={"algorithmName": "medianstop"},
    ).run()
    page.goto(tunery.Client(home=project.home).report("demo", tmp_path / "demo.html").as_uri())

    expect(column(page, "metric loss")).to_have_text(["0.3", "0.1"])
    expect(column(page, "best_step")).to_have_text(["200", "100"])
    expect(column(page, "state")).to_have_text(["SucceededBest", "SucceededDiverged"])
    expect(page.get_by_label("The best is 0.3, in trial 2")).to_be_visible()
    expect(page.get_by_label("2 curves of loss, 0 stopped early, 1 diverged")).to_be_visible()
    expect(page.locator(".summary")).to_contain_text("early stopping cannot act")


@pytest.mark.parametrize(
    ("steps", "places"),
    [
        ([500, 1000], [[500, 1000]]),
        ([1, 1, 2, 2], [[0.5, 1, 1.5, 2]]),
        ([1, 2, 3, 1, 2], [[1, 2, 3], [1, 2]]),
        ([7, 7], [[6.5, 7]]),
    ],
)
def test_steps_that_repeat_are_spread_and_those_that_restart_begin_a_new_line(demo, steps, places):
    placed = """async (steps) => {
      const { runsOf } = await import(new URL("model/steps.js", document.querySelector("script[src]").src));
      return runsOf(steps.map((step) => [step, 0])).map((run) => run.map(([place]) => place));
    }"""
    assert demo.evaluate(placed, steps) == places
