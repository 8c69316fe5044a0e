"""A page that is open while things change, in Chromium."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.dashboards import dashboard
from tests.support.projects import until_exists


def test_a_page_follows_an_experiment_from_before_its_start_to_its_deletion(page, project):
    script = f"echo loss=2; echo loss=1; {until_exists('go')}; echo loss=$1"
    project.write(script, maxTrialCount=2, parallelTrialCount=1, initialPoints=[{"x": "0.25"}, {"x": "0.5"}])
    with dashboard("--home", project.home) as served:
        page.goto(served.link)
        expect(page.get_by_text("No experiments yet")).to_be_visible()
        with project.running() as run:
            page.get_by_role("link", name="demo").click()
            expect(page.get_by_label("1 curve of loss")).to_be_visible()
            page.get_by_role("row").filter(has_text="Running").click()
            expect(page.get_by_label("Log", exact=True)).to_have_text("loss=2\nloss=1")
            project.touch("go")
            expect(page.get_by_label("Log", exact=True)).to_contain_text("loss=0.25")
            page.keyboard.press("Escape")
            expect(page.locator('td[data-column="metric loss"]')).to_have_text(["0.25", "0.5"])
            run.wait()

    expect(page.get_by_text("This page is out of date")).to_be_visible()
    expect(page.get_by_label("loss of 2 trials")).to_be_visible()
    with dashboard("--home", project.home, listen=urlsplit(served.address).netloc) as again:
        expect(page.get_by_label("Token")).to_be_visible()
        page.goto(again.link)
        expect(page.get_by_text("Live", exact=True)).to_be_visible()
        assert page.url == again.address
        page.goto(f"{again.address}#/demo")
        expect(page.get_by_label("loss of 2 trials")).to_be_visible()
        project.tunery("delete", "demo")
        expect(page.locator("main")).to_contain_text("there is no experiment demo")


def test_a_dashboard_with_a_token_asks_for_it(page, project):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")

    with dashboard("--home", project.home, env=project.env | {"TUNERY_DASHBOARD_TOKEN": "right"}) as served:
        page.goto(served.address)
        sign_in("wrong")
        expect(
            page.get_by_text(re.compile("Not signed in: that is not this dashboard's token"))
        ).to_be_visible()
        sign_in("right")
        expect(page.get_by_text("No experiments yet")).to_be_visible()
        assert (page.url, page.context.cookies()) == (served.address, [])
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
