"""A run that stays small. Scripted runs begin a hundred days ago."""

import pytest

import crawler
from crawler.store.connections import claimed
from tests.publish.runs import Scripted
from tests.support import bayescrawl
from tests.web import page


@pytest.fixture
def run(tmp_path):
    return Scripted(tmp_path / "run")


def histories(run):
    with crawler.Run(run) as opened:
        return {row.site: len(opened.history(row.site)) for row in opened}


def on_disk(run):
    return b"".join(file.read_bytes() for file in run.folder.glob("*.sqlite*"))


def test_old_sites_and_visits_go_and_the_list_stays_the_same(run):
    run.write("allow.txt", "allowed.test\n")
    run.crawl({"www.was.test": "gambling", "casino.test": "gambling", "allowed.test": "gambling", "paper.test": "news"})
    run.crawl({"once.test": "nxdomain", "rta.test": {"outcome": "gated", "self_label": "adult"}})
    run.twice({"was.test": "news", "casino.test": "challenge"})
    run.crawl({"paper.test": "news", "was.test": "challenge", "new.test": "thin"}, after=90)
    assert run.listed() == ["casino.test"]
    assert crawler.forget(run, older="30d") == (1, 2)
    once = dict.fromkeys(["www.was.test", "allowed.test", "paper.test", "rta.test", "new.test"], 1)
    assert histories(run) == once | {"was.test": 3, "casino.test": 3}
    assert run.listed() == ["casino.test"]
    assert b"once.test" not in on_disk(run)


def test_a_listed_site_keeps_its_verdicts_and_the_text_that_lists_it(run):
    run.crawl({"casino.test": {"outcome": "gambling", "body": "first"}})
    run.crawl({"casino.test": {"outcome": "gambling", "body": "second"}}).crawl({"casino.test": "unreachable"})
    crawler.forget(run, older="30d")
    with crawler.Run(run) as opened:
        assert [row.label for row in opened.history("casino.test")] == ["gambling", "gambling", None]
        assert [document.body for document in opened.documents("casino.test")] == ["second"]
    assert crawler.rescore(run, "builtin") == 1
    run.listed(force=True)  # a verdict that could not be made again is no damage


def test_a_named_site_leaves_no_trace(run):
    run.crawl({"secret.test": "gambling", "www.secret.test": "news", "http://secret.test/a": "news", "b.test": "news"})
    run.listed()
    run.twice({"secret.test": "news"}).listed()
    assert "Forgot 3 sites and 5 visits" in bayescrawl("forget", run, "https://www.secret.test/pasted").stderr
    assert histories(run) == {"b.test": 1}
    assert b"secret" not in on_disk(run)


@pytest.mark.parametrize(
    ("sites", "older", "message"),
    [([], None, "Name the sites"), (["a.test", "typo.test"], None, "typo.test is not in"), ([], "90", "with its unit")],
)
def test_a_wrong_call_forgets_nothing(run, sites, older, message):
    run.crawl({"a.test": "news"})
    with pytest.raises(crawler.UserError, match=message):
        crawler.forget(run, sites, older=older)
    assert histories(run) == {"a.test": 1}


def test_forgetting_waits_for_no_crawl(run):
    with claimed(run.crawl({"a.test": "news"}).folder), pytest.raises(crawler.UserError, match="in use"):
        crawler.forget(run, "a.test")


@pytest.mark.slow
def test_a_name_that_never_gave_a_page_is_refreshed_only_while_it_is_asked_for(web):
    web.audit([web.add("paper.test"), "dead.test", web.add("api.test", page("No", status=404))])
    web.lookups.clear()
    web.audit(["other.test"], None, "--refresh", "0s")
    assert {"paper.test", "dead.test", "api.test"} & set(web.lookups) == {"paper.test"}
    web.audit(["api.test"], None, "--refresh", "0s")
    assert "api.test" in web.lookups
