import json
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.publish.browsing import DESKTOP, PHONE, fits, shows, standings
from tests.support import BAYESCRAWL
from tests.web import page


@pytest.fixture
def url(run):
    run.crawl(
        {
            "paper.test": "news",
            "walled.test": "challenge",
            "named.test": {"outcome": "challenge", "name_label": "gambling"},
            "casino.test": "gambling",
            "charity.test": {"outcome": "likely gambling", "body": "Help with <b>debts</b> from betting"},
        }
    ).listed()
    with subprocess.Popen([*BAYESCRAWL, "review", run, "--web"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_allow_and_block_with_the_buttons(run, url, browser, opened, size):
    browser.set_viewport_size(size)
    review = opened(url)
    shows(review, "charity.test", "casino.test", "named.test", "walled.test")
    review.click(".open >> text=charity.test")
    expect(review.locator(".more")).to_contain_text("Help with <b>debts</b> from betting")
    review.get_by_label("Allow charity.test").click()
    expect(review.locator(".said")).to_contain_text("charity.test will be taken off")
    review.get_by_label("Block named.test").press("Enter")
    expect(review.get_by_label("Block named.test")).to_have_attribute("aria-pressed", "true")
    expect(review.get_by_label("Block named.test")).to_be_focused()
    found = standings(review)
    assert (found["charity.test"], found["named.test"]) == (["listed", "to be removed"], ["to be added"])
    assert fits(review)
    review.fill("#search", "https://www.paper.test/today")
    for button in ("Block paper.test", "Allow paper.test"):
        review.get_by_label(button).click()
        expect(review.get_by_label(button)).to_have_attribute("aria-pressed", "true")
    assert (run.listed(), run.last.warnings) == (["casino.test", "named.test"], [])
    shows(opened(url), "casino.test", "walled.test")


def test_every_request_needs_the_token_and_our_host_and_a_change_our_origin(run, url):
    address = urlsplit(url)
    token, decision = address.query.removeprefix("token="), json.dumps({"site": "casino.test", "action": "allow"})
    own = {"Host": address.netloc, "Origin": f"http://{address.netloc}", "X-Review-Token": token}

    def ask(method, path, body=None, **changed):
        headers = own | {name.replace("_", "-"): value for name, value in changed.items()}
        connection = HTTPConnection(address.netloc)
        connection.request(method, path, body, {name: value for name, value in headers.items() if value})
        with connection.getresponse() as reply:
            assert (reply.headers["Referrer-Policy"], reply.headers["Set-Cookie"]) == ("no-referrer", None)
            assert "frame-ancestors 'none'" in (policy := reply.headers["Content-Security-Policy"])
            assert ("unsafe" in policy, reply.headers["Access-Control-Allow-Origin"]) == (False, None)
        connection.close()
        return reply.status

    rebound = f"rebound.test:{address.port}"
    assert address.hostname == "127.0.0.1"
    assert [ask("GET", path) for path in ("/", "/?token=wrong", "/?token=%C3%A9", f"/?token={token}")] == [403] * 3 + [
        200
    ]
    assert ask("GET", f"/?token={token}", Host=rebound, Origin=None) == 403
    assert ask("GET", "/text?site=casino.test", X_Review_Token=None) == 403
    assert ask("GET", "/decide?site=casino.test&action=allow") == 405
    for origin in (None, "null", "http://other.test", "http://127.0.0.1"):
        assert ask("POST", "/decide", decision, Origin=origin) == 403
    assert ask("POST", "/decide", decision, Host=rebound, Origin=f"http://{rebound}") == 403
    assert ask("POST", f"/decide?token={token}", decision, X_Review_Token=None) == 403
    for bad in (
        "{",
        "[]",
        b'{"site": "\xff"}',
        *(decision.replace("casino.test", x) for x in ("co.uk", "a", "a\\nb c")),
    ):
        assert ask("POST", "/decide", bad) == 400
    assert list(run.folder.glob("*.txt")) == []
    assert ask("POST", "/decide", decision) == 200
    assert run.listed() == ["charity.test"]


def test_another_page_can_neither_frame_it_nor_decide_even_with_the_token(run, url, web, browser):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(page(f'<iframe src="{url}"></iframe>'))

    browser.goto(f"http://127.0.0.1:{web.serve(serve)}/")
    assert browser.frames[1].locator("#sites").count() == 0
    attempt = """async ([url, mode]) => {
        const {origin, search, searchParams} = new URL(url);
        const body = JSON.stringify({site: "casino.test", action: "allow"});
        const headers = {"X-Review-Token": searchParams.get("token")};
        return fetch(`${origin}/decide${search}`, {method: "POST", body, headers, mode}).then(r => r.ok, () => false);
    }"""
    assert [browser.evaluate(attempt, [url, mode]) for mode in ("cors", "no-cors")] == [False, False]
    assert list(run.folder.glob("*.txt")) == []
