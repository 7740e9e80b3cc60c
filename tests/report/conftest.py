import pytest
from playwright.sync_api import sync_playwright

from tests.browser import find_browser
from tests.report.rebuilt_soak import rebuilt_soak


@pytest.fixture(scope="session")
def soak(tmp_path_factory):
    return rebuilt_soak(tmp_path_factory.mktemp("soak"))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


def watched_page(browser, **settings):
    """Fails its test on any console message, script error or use of the network."""
    page, complaints = browser.new_page(**settings), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url))
    yield page
    page.close()
    assert complaints == []


@pytest.fixture
def page(browser):
    yield from watched_page(browser)


@pytest.fixture
def phone(browser):
    size = {"width": 380, "height": 700}
    yield from watched_page(browser, viewport=size, has_touch=True, is_mobile=True)
