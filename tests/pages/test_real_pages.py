"""What reading gives on real pages, with the built-in model."""

import csv
import re
from collections import Counter

import pytest

from classifier import Model, Scorer
from classifier.page import PageReader, read_page
from tests.pages.texts import HIDING, SPAM

pytestmark = pytest.mark.slow

NOT_THE_SITE = {"denied", "challenge", "geo_block", "error", "parked", "default_page", "coming_soon", "isp_block"}


@pytest.fixture(scope="module")
def scorer():
    return Scorer(Model.builtin())


def labels(scorer, page):
    verdict = scorer.score(page.document)
    scores = list(verdict.scores.values())
    return scorer.model.card.labels_of(scores, page.state, page.own_words) if verdict.readable else []


def listed(scorer, page):
    return set(labels(scorer, page)) & set(scorer.model.card.listable)


def rows(table, delimiter=","):
    with table.open(newline="") as stream:
        return [row | {"file": table.parent / row["file"]} for row in csv.DictReader(stream, delimiter=delimiter)]


def test_home_pages(scorer, web_data):
    total, scored, labelled = Counter(), Counter(), Counter()
    for row in rows(web_data / "home-pages.csv"):
        page = read_page(row["file"].read_bytes(), "text/html", row["url"])
        kind = "notice" if row["label"] in NOT_THE_SITE else row["label"]
        total[kind] += 1
        scored[kind] += page.state == "scored"
        labelled[kind] += bool(labels(scorer, page))
    print(f"{total=} {scored=} {labelled=}")
    assert labelled["notice"] <= 0.02 * total["notice"]
    assert scored["ordinary"] >= 0.97 * total["ordinary"]
    assert scored["js_shell"] >= total["js_shell"] / 5


@pytest.mark.parametrize("ways", [HIDING, ["<div class=from-another-file>SPAM</div>"]], ids=["seen", "unseen"])
def test_hidden_links_list_next_to_no_ordinary_page(scorer, odp_pages, ways):
    pages, count = rows(odp_pages / "dev.tsv", "\t"), 0
    for number, row in enumerate(pages):
        body, spam = row["file"].read_bytes(), ways[number % len(ways)].replace("SPAM", SPAM).encode()
        place = re.search(rb"(?i)<body[^>]*>|\Z" if number % 2 else rb"(?i)(?=</body)|\Z", body).end()
        count += bool(listed(scorer, read_page(body[:place] + spam + body[place:], "text/html", row["url"])))
    print(f"{count} of {len(pages)} listed")
    assert count <= 0.005 * len(pages)


def test_stopping_early_changes_no_listing_and_few_topics(scorer, odp_pages, modern_pages, web_data, page_functions):
    def is_settled(page):
        return scorer.model.card.is_settled(list(scorer.score(page.document).scores.values()))

    folders = [odp_pages / "train", odp_pages / "dev", modern_pages, page_functions, *web_data.glob("*-pages")]
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())
    stopped = confident = changed = 0
    relisted = []
    for file in files:
        reader = PageReader("text/html", enough=is_settled)
        reader.feed(body := file.read_bytes())
        if (start := reader.finish()).stopped_early:
            whole = read_page(body, "text/html")
            stopped += 1
            confident += bool(before := labels(scorer, whole))
            changed += bool(before) and labels(scorer, start) != before
            relisted += [file.name] * (listed(scorer, start) != listed(scorer, whole))
        else:
            confident += bool(labels(scorer, start))
    print(f"{len(files)=} {stopped=} {confident=} {changed=}")
    assert stopped > len(files) / 10
    assert relisted == []
    assert changed <= 0.04 * confident
