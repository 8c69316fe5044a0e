"""Filtering, sharing and comparing, and what the views say of divergence and revisions."""

import itertools
import random
import re

import pytest
from playwright.sync_api import expect

import tunery
from tests.support.dashboards import column, command, fetch
from tests.support.projects import Project, X
from tunery.errors import InvalidInput
from tunery.results.filters import Columns, Filter
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial

MODELS = [f"pretrained_resnet{depth}_on_imagenet_with_augmentation" for depth in (50, 101, 152)]
SCRIPT = """
case $1 in
  0.05) for loss in 0.9 0.03 nan nan; do echo loss=$loss size=$((n += 7)); done;;
  0.8) echo out of memory; exit 1;;
  0.9) seq 20000; echo acc=0.5;;
  *) echo loss=1 size=1; echo loss=$1 size=2;;
esac"""
POINTS = {
    "x": ["0.5", "0.05", "0.8", "0.9", "0.123456789", "0.2", "0.3", "0.4", "0.6", "0.7", "0.35", "0.45"],
    "opt": ["adam", "adamw", "sgd"] * 4,
    "code": ["010", "10", "a b", "1e1"] * 3,
    "seed": ["9007199254740992", "9007199254740993"] * 6,
    "model": MODELS * 4,
}


def listed(name, kind="categorical"):
    return {"name": name, "parameterType": kind, "feasibleSpace": {"list": sorted(set(POINTS[name]))}}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`demo` has seven parameters. Its second trial diverges, the third fails, the fourth has no result."""
    project = Project(tmp_path_factory.mktemp("runs"))
    parameters = [X, *map(listed, ("opt", "code", "seed", "model")), X | {"name": "decay"}, X | {"name": "y"}]
    project.write(
        template=command(SCRIPT, *(each["name"] for each in parameters)),
        objective={"type": "minimize", "objectiveMetricName": "loss", "additionalMetricNames": ["size"]},
        parameters=parameters,
        parameterConditions=[{"parameter": "decay", "when": "opt", "in": ["adamw"]}],
        initialPoints=[dict(zip(POINTS, each, strict=True)) for each in zip(*POINTS.values(), strict=True)],
        maxTrialCount=12,
        maxFailedTrialCount=5,
        parallelTrialCount=3,
    ).run()
    yield project
    project.kill_trials()


@pytest.fixture(params=["served", "report"])
def demo(request, page, visit, runs, tmp_path):
    if request.param == "served":
        visit("demo")
    else:
        page.goto(tunery.Client(home=runs.home).report("demo", tmp_path / "demo.html", logs=True).as_uri())
    return page


def row(page, x):
    return page.get_by_role("row").filter(has=page.locator(f'[data-column="parameter x"] [title="{x}"]'))


def expect_trials(page, *values):
    expect(column(page, "parameter x")).to_have_text(values)


def test_divergence_and_the_result_are_marked_and_each_trial_says_what_went_wrong(demo):
    dialog = demo.get_by_role("dialog")
    expect(demo.get_by_label("The best is 0.12346, in trial 5")).to_be_visible()
    row(demo, "0.9").get_by_role("link").click()
    expect(dialog).to_contain_text(re.compile("found `acc`.*There is no curve of loss", re.DOTALL))
    expect(dialog.locator("code")).to_have_text(f"tunery logs {dialog.locator('h2').inner_text()}")
    demo.keyboard.press("Escape")
    expect(demo).not_to_have_url(re.compile("trial="))

    demo.get_by_role("button", name="Diverged").click()
    expect(column(demo, "state")).to_have_text(["SucceededDiverged"])
    expect(demo.get_by_label("1 curve of loss, 0 stopped early, 1 diverged")).to_be_visible()
    row(demo, "0.05").get_by_role("link").click()
    expect(dialog).to_contain_text(re.compile("It diverged.*Result, at step 2loss0.03size14", re.DOTALL))
    expect(dialog.get_by_label("to 0.03, and then nan. The result is 0.03, at step 2")).to_be_visible()
    expect(dialog.get_by_label("size, from 7 to 28. The result is 14, at step 2")).to_be_visible()


def test_the_address_holds_the_whole_view_and_back_undoes_one_change_at_a_time(demo):
    find, dialog = demo.get_by_label("Find trials"), demo.get_by_role("dialog")
    find.press_sequentially("x<0.65")
    for name in ("adam", "sgd"):
        demo.get_by_role("button", name=f"opt: {name}", exact=True).click()
    expect_trials(demo, "0.2", "0.3", "0.45", "0.5", "0.6")
    for _ in range(2):
        demo.get_by_role("slider", name="Lowest x").press("PageUp")
    demo.get_by_role("combobox", name="Metric").select_option("size")
    for _ in range(2):
        demo.locator('th[data-column="parameter x"] button').click()
    row(demo, "0.6").get_by_role("checkbox").check()
    row(demo, "0.5").get_by_role("link").click()
    expect(dialog).to_contain_text("trial 1")

    demo.reload()
    expect(dialog).to_contain_text("trial 1")
    demo.keyboard.press("ArrowLeft")
    expect(dialog).to_contain_text("trial 9")
    demo.keyboard.press("Escape")
    expect(demo).not_to_have_url(re.compile("trial="))
    expect_trials(demo, "0.6", "0.5")
    expect(demo.get_by_label("size of 1 selected trial")).to_be_visible()

    demo.go_back()
    expect(row(demo, "0.6").get_by_role("checkbox")).not_to_be_checked()
    demo.go_back()
    expect_trials(demo, "0.5", "0.6")
    for _ in range(3):
        demo.go_back()
    expect_trials(demo, "0.2", "0.3", "0.45", "0.5", "0.6")
    for _ in range(3):
        demo.go_back()
    expect(find).to_have_value("")
    expect(column(demo, "number")).to_have_count(12)


def test_a_colleague_signs_in_to_the_same_view_and_nonsense_in_an_address_is_ignored(page, served, runs):
    first = runs.trials()[0]["metadata"]["name"]
    nonsense = "sort=none&page=99&metric=none&min.parameter+x=low&max.parameter+opt=0&select=none&across=none"
    page.goto(f"{served.address}#/demo?find=x%3D0.5&{nonsense}&trial={first}")
    page.get_by_label("Token").fill(served.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("trial 1")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"#/demo\?find=x%3D0.5(?!.*trial=)"))
    expect_trials(page, "0.5")


def test_a_copied_link_has_the_view_and_no_token_and_the_printed_link_signs_in(page, served, runs):
    view = f"{served.address}#/demo?find=x%3D0.5&trial={runs.trials()[0]['metadata']['name']}"
    page.add_init_script("delete Navigator.prototype.clipboard")
    page.goto(view)
    expect(page.locator(".sign-in")).to_contain_text("ask them for the token")
    token = page.get_by_label("Token")
    token.fill(view)
    token.press("Enter")
    assert "holds no token" in token.evaluate("input => input.validationMessage")
    token.fill(served.link)
    token.press("Enter")

    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Copy link").click()
    expect(dialog).to_contain_text("Copied, without the token")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("trial="))
    find = page.get_by_label("Find trials")
    find.select_text()
    find.press("ControlOrMeta+v")
    expect(find).to_have_value(view)


def test_another_metric_leaves_the_lines_coloured_by_the_objective(page, visit):
    visit("demo?metric=size")
    expect(page.locator('[data-view="parallel"] .key')).to_have_text("worsebetter loss")


def test_step_counters_are_no_metrics_and_a_tiny_number_has_an_exponent(page, visit, runs):
    objective = {
        "type": "minimize",
        "objectiveMetricName": "loss",
        "additionalMetricNames": ["epoch", "step"],
    }
    runs.write(
        "echo epoch=1 step=50 loss=2; echo epoch=2 step=100 loss=$1",
        name="steps",
        objective=objective,
        initialPoints=[{"x": "0.0000020601617"}],
        maxTrialCount=1,
    ).run()
    visit("steps?find=step%3D100")
    expect(page.get_by_role("combobox", name="Metric").locator("option")).to_have_text(["loss"])
    expect(page.locator('th[data-column^="metric"]')).to_have_text(["loss"])
    page.locator(".trials").get_by_role("link").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("figcaption:visible")).to_have_text([re.compile("^loss")])
    expect(dialog.locator(".facts").first).to_have_text("x2.0601617e-6")
    expect(dialog.locator(".facts").nth(1).locator("dt")).to_have_text(["loss", "step"])
    assert " step 100 best_step 2 " in (best := " ".join(runs.tunery("best", "steps").stdout.split()))
    assert " epoch " not in best
    assert runs.tunery("trials", "steps").stdout.split()[3:6] == ["loss", "step", "best_step"]


def test_a_revision_names_the_changed_file_except_in_a_report_without_paths(page, visit, runs):
    (script := runs.folder / "edited.sh").write_text("echo loss=1")
    runs.write("sh edited.sh", name="edited", maxTrialCount=1).run()
    script.write_text("echo loss=2")
    runs.run("--revise", "--earlier-results", "compete")
    wider = X | {"feasibleSpace": {"min": "0", "max": "2"}}
    runs.write("sh edited.sh", name="edited", maxTrialCount=1, parameters=[wider]).run("--revise")
    visit("edited")
    expect(page.locator(".revisions")).to_contain_text("Revision 2. The file edited.sh has changed.")
    report = tunery.Client(home=runs.home).report("edited", runs.folder / "edited.html")
    assert "edited.sh" not in report.read_text()


def test_find_takes_filters_whole_values_and_the_numbers_on_the_screen(page, visit):
    visit("demo?sort=number")
    for text, found in {
        "adam": ["0.5", "0.9", "0.3", "0.7"],
        "0.12346": ["0.12346"],
        "memory": ["0.8"],
        "opt = adamw  x>=0.35": ["0.4", "0.35"],
        'code="a b" state!=failed': ["0.3", "0.35"],
        "x<0.1 opt=adma": ["0.05"],
    }.items():
        page.get_by_label("Find trials").fill(text)
        expect_trials(page, *found)
    expect(page.get_by_text("opt is never adma: use one of adam, adamw, sgd")).to_be_visible()


def test_the_page_filters_exactly_as_the_command_line_does(page, visit, served, runs):
    experiment = Experiment.model_validate(runs.json("show", "demo"))
    trials = [Trial.model_validate(each) for each in runs.trials()]
    names = [*POINTS, "decay", "loss", "size", "number", "state", "revision", "best_step", "duration"]
    names += ["metric:loss", "trial:number", "parameter:loss", "none", "constructor", " x "]
    values = [*itertools.chain(*POINTS.values()), "early-stopped", "FAILED", "nan", "-inf", "Infinity", ""]
    values += ["0", "-0", "2", "+2.", ".50", "5e-1", "1e999", "1e-999", "0x2", "1_0", "0,5", " 10", "=1", "."]
    values += ["0.50000000000000000001", "0.49999999999999999999", "9007199254740992.5"]
    comparisons = ["=", "==", "!=", "<", "<=", ">", ">="]
    written = list(map("".join, itertools.product(names, comparisons, dict.fromkeys(values))))
    draw = random.Random(0)
    written += ["x<" + "".join(draw.choices("0015.e-+ ", k=draw.randint(1, 6))) for _ in range(2000)]
    columns = Columns(experiment, trials)

    def matching(text):
        try:
            test = Filter.parse(text, columns)
        except InvalidInput:
            return None
        return " ".join(each.name[-4:] for each in trials if test.matches(each))

    in_the_page = """async ([answer, written]) => {
      const { Search } = await import("./model/search.js");
      const { BadFilter, filterOf } = await import("./model/filters.js");
      const search = new Search();
      search.take(answer);
      return written.map((text) => {
        try {
          return search.trials.filter(filterOf(search, text)).map((trial) => trial.name.slice(-4)).join(" ");
        } catch (error) {
          if (error instanceof BadFilter) return null;
          throw error;
        }
      });
    }"""
    visit("demo")
    expect(column(page, "number")).to_have_count(12)
    answer = fetch(f"{served.address}api/experiment?name=demo", token=served.token).json
    found = dict(zip(written, page.evaluate(in_the_page, [answer, written]), strict=True))
    assert found["seed>9007199254740992"].count(" ") == 5
    assert {text: each for text, each in found.items() if each != matching(text)} == {}


def test_ticked_trials_are_overlaid_with_the_parameters_that_differ(demo):
    for x in ("0.5", "0.3"):
        row(demo, x).get_by_role("checkbox").check()
    card = demo.locator('[data-view="selection"]')
    expect(card.get_by_label("loss of 2 selected trials").locator("canvas")).to_be_visible()
    expect(card.locator("tbody th")).to_have_text(
        ["State", "loss", "size", "best_step", "Time", "x", "code", "y"]
    )
    expect(card).to_contain_text("The same in all:opt adam")
    card.get_by_role("button", name="Clear selection").click()
    expect(card).to_be_hidden()


@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (390, "dark")])
def test_long_names_stay_apart_and_a_failure_is_on_the_screen(page, visit, width, theme):
    page.set_viewport_size({"width": width, "height": 6000})
    page.emulate_media(color_scheme=theme)
    visit("demo")
    expect(row(page, "0.8").get_by_text("out of memory")).to_be_in_viewport(ratio=1)
    expect(row(page, "0.8").locator(".badge")).to_be_in_viewport(ratio=1)
    labels = page.get_by_role("button", name="model: ")
    expect(labels).to_have_text([re.compile(depth) for depth in ("101", "152", "50")])
    assert page.locator("html").evaluate("root => root.scrollWidth") == width


def test_on_a_phone_compared_names_stay_whole_and_the_filters_cover_nothing(page, visit, runs):
    page.set_viewport_size({"width": 390, "height": 6000})
    first, second = (each["metadata"]["name"] for each in runs.trials()[4:6])
    visit(f"demo?find=x<0.3&select={first}&select={second}")
    head = page.locator('[data-view="selection"] thead a').first
    expect(head).to_have_text(first.removeprefix("demo-"), use_inner_text=True)
    expect(page.locator(".applied")).to_have_css("position", "static")


def in_the_page(page, module, call, *arguments):
    return page.evaluate(
        f"async (given) => (({call})(await import('./{module}'), ...given))", list(arguments)
    )


def test_shortened_names_are_never_alike(page, visit):
    visit("")
    draw = random.Random(0)
    groups = [
        list({"".join(draw.choices("aaaaaaab", k=draw.randint(0, 30))) for _ in range(9)}) for _ in range(200)
    ]
    for most in (3, 8, 20):
        shorten = "({ distinct }, groups, most) => groups.map((names) => distinct(names, most))"
        for names, labels in zip(groups, in_the_page(page, "format.js", shorten, groups, most), strict=True):
            assert (len(set(labels)), max(map(len, labels)) <= most) == (len(names), True), labels


@pytest.mark.parametrize(
    ("times", "parallel", "spans"),
    [
        ([(5, 5)] * 4, 2, [(0, 5, 5.5), (1, 5, 5.5), (0, 5.5, 6), (1, 5.5, 6)]),
        ([(0, 9), (9, 20)], 1, [(0, 0, 9.5), (0, 9.5, 21)]),
        ([(0, 9), (1, 3), (12, 14)], 1, [(0, 0, 10), (1, 1, 4), (0, 12, 15)]),
    ],
)
def test_short_trials_fill_every_slot_and_hide_no_other(page, visit, times, parallel, spans):
    visit("")
    place = """({ spansOf }, times, parallel) => {
      const trials = times.map(([start, end]) => ({ start, end }));
      const { spans } = spansOf(trials, parallel, 99);
      return trials.map((trial) => Object.values(spans.get(trial)));
    }"""
    assert in_the_page(page, "model/slots.js", place, list(map(list, times)), parallel) == list(
        map(list, spans)
    )


def test_revisions_exclusions_and_finalists_are_shown_as_the_commands_print_them(page, visit, runs):
    def write(script, count, low="0"):
        x = X | {"feasibleSpace": {"min": low, "max": "1"}}
        return runs.write(script, name="revised", parameters=[x], maxTrialCount=count)

    write("echo loss=$1 # old secret", 2, low="0.1").run()
    write("echo loss=$1", 24).run("--revise", "--earlier-results", "exclude")
    visit("revised?sort=number")
    expect(page.get_by_label("Revision 2 begins with trial 3")).to_be_visible()
    expect(page.locator(".revisions")).to_have_text(
        "Revision 2. x: was 0.1 to 1, now 0 to 1. Earlier results are superseded."
    )
    expect(column(page, "revision")).to_have_text(["1"] * 2 + ["2"] * 13)
    expect(column(page, "state").first).to_have_text("SucceededSuperseded")
    expect(page.get_by_text("A model of 24 trials")).to_be_visible()

    client = tunery.Client(home=runs.home)
    client.exclude(client.best("revised").name)
    expect(page.get_by_role("button", name="Excluded 1")).to_be_visible()
    expect(page.get_by_text("A model of 23 trials")).to_be_visible()
    write("echo loss=$1", 25).run()
    expect(page.get_by_text("A model of 24 trials")).to_be_visible()

    conclusion = runs.tunery("confirm", "revised", "--top", "2", "--repeats", "2").stdout.splitlines()[-1]
    expect(page.locator('[data-view="confirmation"] p')).to_have_text(conclusion)
    expect(page.get_by_role("button", name="Repeat 4")).to_be_visible()
    expect(page.locator(".tile").first).to_contain_text("Confirmed")
    assert "old secret" not in client.report("revised", runs.folder / "revised.html").read_text()


def test_the_best_trial_is_set_against_the_defaults(page, visit, runs):
    options = {"parameters": [X | {"default": "0.5"}], "maxTrialCount": 2}
    runs.write("[ $1 = 0.5 ] && echo loss=4.0000000123 || echo loss=3", name="guessed", **options).run()
    visit("guessed")
    expect(page.locator(".gain")).to_contain_text("gave loss 4. The best trial is better by 1 (25.0%).")


def test_experiments_that_are_ticked_in_the_list_are_compared(page, visit, runs):
    runs.write("echo loss=0.25 # $1", name="other", maxTrialCount=1).run()
    visit("")
    for name in ("demo", "other"):
        page.get_by_label(f"Select {name}").check()
    page.get_by_role("link", name="Compare 2 experiments").click()
    for axis in ("trials", "compute", "time"):
        expect(page.get_by_label(f"By {axis}: demo reaches 0.12346, other reaches 0.25")).to_be_visible()
    expect(page.get_by_text("the trial template differs")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Select other")).to_be_checked()
    visit("?compare=demo&compare=none")
    expect(page.get_by_role("alert").filter(has_text="there is no experiment none")).to_be_visible()
