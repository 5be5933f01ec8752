import pytest
from playwright.sync_api import expect

from benchmarks.synthetic_run import site_name, synthetic_run
from classifier.model.card import Card
from crawler.publish.report import write_report
from crawler.publish.report.rows import CHUNK
from tests.publish.runs import Scripted
from tests.support import bayescrawl

MARKUP = "</script><b id=injected>\"'&amp;\t{{ 7 * 7 }}"


@pytest.fixture
def opened(browser):
    """Opens a report. Afterwards it must have logged no error and asked for nothing but itself."""
    trouble = []
    browser.on("console", lambda message: trouble.append(message.text))
    browser.on("pageerror", lambda error: trouble.append(str(error)))
    browser.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def visit(path):
        browser.goto(path.as_uri())
        browser.wait_for_selector("#sites[aria-busy=false]")
        return browser

    yield visit
    assert trouble == []


def shows(page, *sites):
    expect(page.locator("#rows td:first-child div")).to_have_text(list(sites))


def test_counts_changes_search_and_filters(run, opened):
    run.crawl({"was.test": "gambling"}).listed()
    run.twice(
        {
            "was.test": "news",
            "casino.test": {"outcome": "gambling", "title": MARKUP, "body": MARKUP, "hits": 2},
            "maybe.test": {"outcome": "unsure", "title": "Ünsure", "hits": 30},
            "down.test": {"outcome": "unreachable", "reason": MARKUP},
        }
    ).listed()
    bayescrawl("report", run)
    page = opened(run.folder / "report.html")
    expect(page.locator(".tile b")).to_have_text(["4", "2", "1", "1", "1"])
    expect(page.locator(".bar")).to_have_text(["gambling 1", "news 1", "scored 3", "unreachable 1"])
    expect(page.locator(".histogram div").last).to_have_attribute("title", "95 to 100%: 2 judged, 0 unsure")
    expect(page.locator("#changes details[open] li span")).to_have_text(["− was.test", "+ casino.test"])
    expect(page.locator("#rows tr").nth(1)).to_contain_text(MARKUP.replace("\t", " "))
    assert page.locator("#injected").count() == 0
    for query, found in [("üNSURE", "maybe.test"), ("https://www.down.test/x", "down.test"), ("7 * 7", "casino.test")]:
        page.fill("#search", query)
        shows(page, found)
    page.fill("#search", "")
    page.select_option("#order", "demand")
    shows(page, "maybe.test", "casino.test", "was.test", "down.test")
    page.click(".bar[data-value=unreachable]")
    shows(page, "down.test")
    page.click(".bar[data-value=news]")
    shows(page, "was.test")
    page.select_option("#standing", "listed")
    shows(page)
    page.select_option("#label", "")
    shows(page, "casino.test")


def test_a_large_run_is_searched_whole_and_drawn_a_page_at_a_time(tmp_path, opened):
    rows = 2 * CHUNK + 7
    page = opened(write_report(synthetic_run(tmp_path / "run", rows)))
    page.click("#next")
    shows(page, *map(site_name, range(51, 101)))
    expect(page.locator("#found")).to_have_text(f"51–100 of {rows:,}")
    for number in (1, CHUNK, CHUNK + 1, rows):
        page.fill("#search", site_name(number))
        shows(page, site_name(number))
        expect(page.locator("#rows .number")).to_have_text(f"{number:,}")


def test_an_empty_run_and_a_site_with_two_labels(tmp_path, opened):
    run = Scripted(tmp_path / "run", Card("many", ("<i>", "b"), (0.5, 0.5), multi_label=True))
    expect(opened(write_report(run)).locator("#found")).to_have_text("No sites match")
    page = opened(write_report(run.crawl({"both.test": (0.9, 0.8), "one.test": (0.9, 0.0), "no.test": (0.0, 0.0)})))
    expect(page.locator(".bar")).to_have_text(["<i> 2", "b 1", "scored 3"])
    page.select_option("#label", "b")
    shows(page, "both.test")
