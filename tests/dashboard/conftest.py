import pytest

from tests.support.dashboards import chromium, dashboard
from tests.support.projects import project
from tests.support.waiting import PATIENCE

__all__ = ["project"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """Tall enough for all views. A script's error, or a breach of the page's policy, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 2600}, color_scheme="light") as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        yield page
    assert not [fault for fault in faults if not fault.startswith("Failed to load resource")]


@pytest.fixture(scope="module")
def served(runs):
    """`runs` is the module's own project."""
    with dashboard("--home", runs.home) as started:
        yield started


@pytest.fixture
def url(page, served):
    """With the page signed in."""
    page.add_init_script(f"sessionStorage.setItem('tunery-token', '{served.token}')")
    return served.address


@pytest.fixture
def visit(page, url):
    return lambda place: page.goto(f"{url}#/{place}")
