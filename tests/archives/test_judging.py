"""A site is judged on its archived pages as a crawl would judge it."""

import csv
import io
import json
import random
import time

import pyarrow.parquet
import pytest

import crawler
from classifier import Model, train
from classifier.document import Example
from crawler.standing.evidence import timestamp
from tests.archives.warcs import audited, inner, listed, pages, record, saved
from tests.support import bayescrawl
from tests.web import CASINO, GARDEN, page, redirect, reply, robots

RATED = '<meta name="rating" content="adult">'
RECORDS = [
    *pages("forum.test", GARDEN, ["/", *inner(5)]), *pages("forum.test", CASINO, ["/spam"]),
    *pages("homeless-forum.test", GARDEN, inner(1)), *pages("homeless-forum.test", CASINO, ["/spam"]),
    *pages("large-forum.test", GARDEN, inner(33)), *pages("large-forum.test", CASINO, inner(4, "/spam")),
    *pages("heron.test", CASINO, inner(2)), *pages("www.heron.test", CASINO, ["/slots"]),
    *pages("heron.test", GARDEN, ["/privacy", "/terms", "/login", "/cookies"]),
    *pages("with-blog.test", CASINO, "/"), *pages("with-blog.test", GARDEN, inner(6)),
    record("http://lobby.test/", redirect("https://lobby.test/en/")),
    *pages("lobby.test", CASINO, ["/en/"]), *pages("lobby.test", GARDEN, inner(3)),
    *pages("one-page.test", CASINO, ["/thread/7"]),
    *pages("best-online-casino-slots.test", CASINO, ["/bonus"]),
    *pages("college.test", CASINO, inner(4, "/~bob")),
    *pages("sites.google.com", CASINO, inner(3, "/view/heron")),
    record("https://sent-on.test/", redirect("https://heron.test/")),
    record("https://gone.test/", page(CASINO, status=404)),
    record("https://checked.test/", page(CASINO, "cf-mitigated: challenge", status=403)),
    record("https://rated.test/", page(GARDEN, head=RATED)),
    record("https://rated-post.test/post", page(GARDEN, head=RATED)), *pages("rated-post.test", GARDEN, inner(2)),
    record("https://files.test/robots.txt", robots(f"# {CASINO}")),
    record("https://files.test/ads.txt", robots(CASINO)),
    record("https://files.test/logo", reply("GIF89a", kind="image/gif")),
    record("dns:files.test", b"files.test. 60 IN A 192.0.2.1"),
    record("https://text.test/", f"Heron\n{CASINO}".encode(), kind="conversion"),
]  # fmt: skip
CASINOS = {"heron.test", "with-blog.test", "lobby.test", "best-online-casino-slots.test", "text.test"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    audited(saved(folder / "a.warc.gz", RECORDS), folder / "run")
    return folder / "run"


def rows_of(run):
    with crawler.Run(run) as opened:
        return {row.site: row for row in opened}


def test_what_is_listed(run):
    assert listed(run) == CASINOS | {"rated.test"}
    rows = rows_of(run)
    assert {site for site, row in rows.items() if row.suspect} == {"one-page.test", "college.test", "sent-on.test"}
    assert (rows["gone.test"].state, rows["checked.test"].state) == ("http_error", "challenge")
    assert rows["forum.test"].label == rows["large-forum.test"].label == "home_and_garden"
    assert rows["text.test"].title == "Heron"
    assert {row.fetched_at for row in rows.values()} == {"2024-05-01T12:00:00Z"}
    assert "files.test" not in rows


def test_the_other_commands_work(run):
    assert "only one inner page" in " ".join(bayescrawl("why", run, "one-page.test").stdout.split())
    assert "in an archive of 2024-05-01" in " ".join(bayescrawl("why", run, "heron.test").stdout.split())
    assert "one-page.test" in listed(run, "--suspects")
    bayescrawl("report", run)


@pytest.mark.slow
def test_order_files_and_commands_change_nothing(run, tmp_path):
    shuffled = random.Random(1).sample(RECORDS, len(RECORDS))
    for n in range(3):
        audited(saved(tmp_path / f"{n}.warc.gz", shuffled[n::3] + shuffled[:5]), tmp_path / "run")
    assert rows_of(tmp_path / "run") == rows_of(run)
    with crawler.Run(tmp_path / "run") as opened:
        assert len(opened.history("large-forum.test")) == 1


def test_rescoring_applies_the_same_rule(run, tmp_path):
    examples = [Example(f"{text} {n}", label) for text, label in ((CASINO, "a"), (GARDEN, "b")) for n in range(6)]
    train(examples).save(tmp_path / "other.bcm")
    audited(run.with_name("a.warc.gz"), tmp_path / "run", model=tmp_path / "other.bcm")
    Model.builtin().save(tmp_path / "builtin.bcm")
    crawler.rescore(tmp_path / "run", tmp_path / "builtin.bcm")
    scores = [{site: row.scores for site, row in rows_of(each).items()} for each in (run, tmp_path / "run")]
    assert scores[0] == scores[1]


def test_each_page_has_a_row(run, tmp_path):
    rows = list(map(json.loads, bayescrawl("export", run, "--pages", "--text").stdout.splitlines()))
    forum = [row for row in rows if row["site"] == "large-forum.test"]
    spam = {row["url"] for row in forum if row["label"] == "gambling"}
    assert (len(forum), spam) == (37, {f"https://large-forum.test/spam/{n}" for n in range(4)})
    assert "tulip" in forum[0]["text"]
    assert not {"gone.test", "sent-on.test", "files.test"} & {row["site"] for row in rows}
    table = csv.DictReader(io.StringIO(bayescrawl("export", run, "--pages", "--format", "csv").stdout))
    bayescrawl("export", run, "--pages", "--text", "-o", tmp_path / "pages.parquet")
    columns = pyarrow.parquet.read_table(tmp_path / "pages.parquet").to_pydict()
    assert [row["url"] for row in table] == columns["url"] == [row["url"] for row in rows]


def test_a_name_that_changed_hands_is_judged_by_its_newer_pages(tmp_path):
    old = "2019-01-01T00:00:00Z"
    records = [
        *pages("was.test", CASINO, ["/", *inner(5)], old), *pages("was.test", GARDEN, ["/about"]),
        *pages("is.test", GARDEN, ["/", *inner(5)], old), *pages("is.test", CASINO, ["/a", "/b"]),
        *pages("down.test", CASINO, "/", old), record("https://down.test/", page("Back soon", status=503)),
    ]  # fmt: skip
    audited(saved(tmp_path / "a.warc", records, "plain"), tmp_path / "run")
    assert listed(tmp_path / "run") == {"is.test", "down.test"}


@pytest.mark.slow
def test_an_archive_never_outranks_a_newer_visit_and_a_crawl_visits_for_real(web, tmp_path):
    run, options = tmp_path / "run", web.settings | {"delay": 0}
    audited([web.add("crawled.test", page(GARDEN))], run, **options)
    archive = saved(tmp_path / "a.warc.gz", pages("crawled.test", CASINO, "/") + pages("later.test", CASINO, "/"))
    web.lookups.clear()
    web.requests.clear()
    rows = audited(archive, run, **options)
    assert (rows["crawled.test"].label, rows["later.test"].label) == ("home_and_garden", "gambling")
    assert (web.lookups, web.requests) == ([], [])
    assert audited([web.add("later.test", page(GARDEN))], run, **options)["later.test"].label == "home_and_garden"
    # A newer inner page does not bring the old home page up to date with it.
    audited(saved(tmp_path / "b.warc.gz", pages("later.test", GARDEN, ["/a"], timestamp(time.time() + 9))), run)
    assert listed(run) == set()


def test_a_forgotten_site_leaves_nothing_and_comes_back_with_its_archive(tmp_path):
    archive = saved(tmp_path / "a.warc.gz", pages("secret.test", CASINO, inner(3)) + pages("b.test", GARDEN, "/"))
    before = audited(archive, tmp_path / "run")
    crawler.forget(tmp_path / "run", "secret.test")
    assert b"secret" not in (tmp_path / "run/run.sqlite").read_bytes()
    assert audited(archive, tmp_path / "run") == before
