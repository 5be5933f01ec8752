import pytest
from playwright.sync_api import expect

from benchmarks.synthetic_run import site_name, synthetic_run
from classifier.model.card import Card
from crawler.publish.blocklist import Refused, publish
from crawler.publish.report import write_report
from crawler.publish.report.packing import CHUNK
from tests.publish.browsing import PHONE, fits, shows, standings
from tests.publish.runs import Scripted, casinos, entries
from tests.support import bayescrawl
from tests.web import CASINO, page

MARKUP = "</script><b id=injected>\"'&amp;\t{{ 7 * 7 }}"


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
    expect(page.locator(".tile b")).to_have_text(["4", "2", "1", "1", "0", "1"])
    expect(page.locator(".bar")).to_have_text(["gambling 1", "news 1", "scored 3", "unreachable 1"])
    expect(page.locator(".histogram div").last).to_have_attribute("title", "95 to 100%: 2 judged, 0 unsure")
    expect(page.locator("#changes li span")).to_have_text(["− was.test", "+ casino.test"])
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_it_agrees_with_the_file_after_two_real_crawls(web, tmp_path, opened):
    run, file, theirs = tmp_path / "run", tmp_path / "list", tmp_path / "theirs"
    sites = [web.add("casino.test", page(CASINO)), web.add("lottery.test", page(CASINO)), web.add("garden.test")]
    theirs.write_text("included.test\ngarden.test\n")
    web.audit(sites, run, "--workers", "1")
    publish(run, "gambling", output=file)
    before = set(entries(file))
    web.audit([*sites, web.add("slots.test", page(CASINO)), web.add("roses.test")], run, "--workers", "1")
    (run / "allow.txt").write_text("lottery.test\n")
    publish(run, "gambling", output=file, include=[theirs])
    after = set(entries(file))
    report = opened(write_report(run))
    assert after == {"casino.test", "slots.test", "included.test", "garden.test"}
    assert {site for site, pills in standings(report).items() if "listed" in pills} == after
    expect(report.locator(".tile.listed b")).to_have_text(str(len(after)))
    changes = [*(f"− {site}" for site in sorted(before - after)), *(f"+ {site}" for site in sorted(after - before))]
    expect(report.locator("#changes li span")).to_have_text(changes)


def test_what_is_not_in_the_file_is_not_called_listed(run, tmp_path, opened):
    def shown():
        report = opened(write_report(run))
        return report.locator(".tile.listed b").all_inner_texts(), standings(report)

    named = {"outcome": "challenge", "name_label": "gambling"}
    run.crawl(casinos(2) | {"https://host.test/bets/": "gambling", "m.casino1.test": "thin", "named.test": named})
    assert shown()[0] == ["0"]
    assert shown()[1]["casino0.test"] == ["to be added"]
    run.listed(format="unbound")
    run.write("allow.txt", "casino0.test\n")
    run.write("block.txt", "typed.test\n")
    publish(run.crawl({"paper.test": "news"}), "news")  # a look on standard output
    expected = {
        "casino0.test": ["listed", "to be removed"],
        "casino1.test": ["listed"],
        "https://host.test/bets/": ["left out"],
        "m.casino1.test": ["listed"],
        "named.test": ["suspect"],
        "paper.test": [],
        "typed.test": ["to be added"],
    }
    assert shown() == (["2"], expected)
    run.listed(format="unbound", suspects=True)
    expected |= {"casino0.test": ["allowed"], "named.test": ["listed", "suspect"], "typed.test": ["listed"]}
    assert shown() == (["3"], expected)
    (tmp_path / "list.unbound").write_text('local-zone: "paper.test." always_nxdomain\n')
    count, found = shown()
    assert (count, found["paper.test"], found["casino1.test"]) == (["1"], ["listed", "to be removed"], ["to be added"])


def test_a_refused_publication_changes_nothing_but_what_is_pending(run, opened):
    run.crawl(casinos(10)).listed()
    with pytest.raises(Refused):
        run.crawl(casinos(70)).listed()
    report = opened(write_report(run))
    expect(report.locator(".tile.listed b")).to_have_text("10")
    report.click(".tile.listed")
    shows(report, *casinos(10))
    report.click("#pending >> text=60 to be added")
    expect(report.locator("#found")).to_have_text("1–50 of 60")


def test_changes_are_complete_and_searchable(run, tmp_path, opened):
    (tmp_path / "list.domains").write_text("casino0.test\ntheirs.test\n")
    run.crawl(casinos(600)).listed()
    report = opened(write_report(run))
    expect(report.locator("#changes [role=status]")).to_have_text("1–10 of 600")
    for query, found in [("www.casino599.test/x", ["+ casino599.test"]), ("theirs", ["− theirs.test"]), ("o0.", [])]:
        report.fill("#change-search", query)
        expect(report.locator("#changes li span")).to_have_text(found)


def test_search_and_the_filters_for_doubt(run, opened):
    named = {"outcome": "challenge", "name_label": "gambling"}
    sites = {"my-bet.test": "unsure", "m.bet.test": "thin", "https://bet.test/a": "news", "bet.test": named}
    report = opened(write_report(run.crawl(sites | {"bücher.test": "news", "888.test": "news"})))
    for query in ("bet.test", "WWW.bet.test", "bet.test:8443", "bet.test/x?y", "https://www.bet.test:8443/x"):
        report.fill("#search", query)
        shows(report, "bet.test", "https://bet.test/a", "my-bet.test", "m.bet.test")
    for query, found in [("deep.m.bet.test", ["m.bet.test", "bet.test"]), ("888", ["888.test"]), ("(", [])]:
        report.fill("#search", query)
        shows(report, *found)
    for query in ("www.Bücher.test/a", "büch", "xn--bcher-kva.test"):
        report.fill("#search", query)
        shows(report, "xn--bcher-kva.test")
    report.fill("#search", "")
    for kind, found in [
        ("unjudged", ["m.bet.test", "bet.test"]),
        ("unsure", ["my-bet.test"]),
        ("suspect", ["bet.test"]),
    ]:
        report.select_option("#standing", kind)
        shows(report, *found)


def test_on_a_phone_nothing_overflows_and_a_row_opens_by_keyboard(run, browser, opened):
    title = "A long title " * 20
    papers = {f"paper{n}.test": "news" for n in range(9)}
    run.crawl({f"{'long' * 15}.casino.test": {"outcome": "gambling", "title": title}} | papers).listed()
    browser.set_viewport_size(PHONE)
    report = opened(write_report(run))
    bars = [bar.bounding_box()["width"] for bar in report.locator(".bar[data-facet=label] i").all()]
    assert bars[0] < bars[1] <= report.locator(".track").first.bounding_box()["width"]
    report.locator(".open").first.focus()
    report.keyboard.press("Enter")
    expect(report.locator(".more")).to_contain_text(title.strip())
    expect(report.locator(".more code")).to_contain_text(f"bayescrawl allow {run} long")
    assert fits(report)
    report.keyboard.press("Space")
    expect(report.locator(".more")).to_have_count(0)


def test_a_page_and_its_squidguard_entry_are_one_row(run, opened):
    run.crawl({"https://host.test/Bets/": "gambling"}).listed(format="squidguard")
    assert standings(opened(write_report(run))) == {"https://host.test/Bets/": ["listed"]}
