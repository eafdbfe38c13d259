import shutil

import pytest

from evofeat.evaluation import baselines


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed. On Debian: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens some HTML from a file, offline. It must ask for nothing else and raise no error."""
    context = browser.new_context(offline=True)
    events = []

    def opened(html):
        path = tmp_path / "shown.html"
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda r: r.url == path.as_uri() or events.append(r.url))
        page.on("pageerror", events.append)
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert events == []


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(baselines, "N_TREES", 5)
