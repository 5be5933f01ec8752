import tempfile
from pathlib import Path

import pytest

from tests.publish.runs import Scripted


@pytest.fixture
def run(tmp_path):
    return Scripted(tmp_path / "run")


@pytest.fixture
def opened(browser):
    """Opens a report, by path or URL. Afterwards it must have logged no error and asked no other place for anything."""
    trouble = []

    def is_own(request):
        return request.is_navigation_request() or request.url.startswith(browser.url.partition("?")[0])

    browser.on("console", lambda message: trouble.append(message.text))
    browser.on("pageerror", lambda error: trouble.append(str(error)))
    browser.on("request", lambda request: is_own(request) or trouble.append(request.url))

    def visit(place):
        browser.goto(place if isinstance(place, str) else place.as_uri())
        browser.wait_for_selector("#sites[aria-busy=false]")
        return browser

    yield visit
    assert trouble == []


@pytest.fixture
def etc():
    """A folder that a server can use after it has dropped root, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)
