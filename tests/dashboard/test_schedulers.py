"""How the pages draw Hyperband and PBT."""

import pytest
from playwright.sync_api import expect

import tunery
from tests.support.dashboards import command
from tests.support.projects import Project, X
from tunery.spec.model.trial import Trial


def algorithm(name, **settings):
    stated = [{"name": key, "value": value} for key, value in (settings | {"random_state": 1}).items()]
    return {"algorithmName": name, "algorithmSettings": stated}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("runs"))
    yield project
    project.kill_trials()


def test_hyperband_shows_its_brackets_and_the_winners_promotions(page, visit, runs):
    epochs = {"name": "epochs", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "3"}}
    # A point does better the second time, so that the winner is one that was promoted.
    script = "mkdir seen$1 && worse=1; for e in $(seq $2); do echo epoch=$e loss=$worse$1; done"
    runs.write(
        name="rungs",
        template=command(script, "x", "epochs"),
        parameters=[X, epochs],
        algorithm=algorithm("hyperband", resource_name="epochs", r_l=3),
        maxTrialCount=14,
        parallelTrialCount=1,
    ).run()
    ran = [Trial.model_validate(each) for each in runs.trials("rungs")]
    low, high = (
        {each.parameters["x"]: each.name for each in ran if each.parameters["epochs"] == rung}
        for rung in "13"
    )
    winner = min(promoted := low.keys() & high.keys(), key=float)
    visit("rungs")
    expect(page.locator('[data-view="brackets"] figcaption')).to_have_text(
        [
            f"Bracket from epochs 1 {len(low)} → {len(promoted)} trials",
            f"Bracket from epochs 3 {len(high) - len(promoted)} trials",
        ]
    )
    expect(page.get_by_label(f"epochs 1, with {len(promoted)} promotions").locator("canvas")).to_be_visible()
    card = page.locator('[data-view="ancestry"]')
    expect(card.get_by_role("link")).to_have_text([low[winner], high[winner]])
    expect(card.get_by_label("loss at 2 rungs")).to_be_visible()


def test_a_report_of_pbt_has_its_generations_and_the_winners_whole_training(page, runs, tmp_path):
    script = (
        "f=$TUNERY_CHECKPOINT_DIR/n; n=$(cat $f || echo 9); echo $((n - 2)) > $f; "
        "echo epoch=1 loss=$n; echo epoch=2 loss=$((n - 2))${1#0}"
    )
    runs.write(
        script,
        name="pbt",
        algorithm=algorithm(
            "pbt", suggestion_trial_dir="/checkpoint", n_population=5, truncation_threshold=0.4
        ),
        maxTrialCount=15,
    ).run()
    client = tunery.Client(home=runs.home)
    page.goto(client.report("pbt", tmp_path / "pbt.html").as_uri())
    expect(page.get_by_label("3 generations, in which 10 trials had a parent")).to_be_visible()
    expect(page.get_by_label("loss over 3 generations, from 9 to 3.").locator("canvas")).to_be_visible()
    expect(page.get_by_label("x by generation: 0.").locator("canvas")).to_be_visible()

    page.locator(".tile").get_by_role("link").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("generation2")
    dialog.get_by_role("link").click()
    expect(dialog.get_by_label("loss over 2 generations, from 9 to 5.")).to_be_visible()
    page.go_back()
    expect(dialog).to_be_hidden()
