import csv
import io
import json
import random

import pandas as pd
import pytest
from msgspec.structs import replace

from classifier import Example, Scorer, UserError, evaluate, train
from classifier.classify import Classified
from classifier.evaluation import figure_text
from classifier.evaluation.report import html
from classifier.model.file import METHODS
from crawler.cli import cli
from tests.models.corpus import COMMON, examples, write_table

HARD = {"words": 15, "share": 0.08}


@pytest.fixture
def run(capsys):
    def printed(*arguments):
        cli.main(list(map(str, arguments)), standalone_mode=False)
        return capsys.readouterr().out

    return printed


def mislabelled():
    """The first two pages are about cooking and gambling."""
    corpus = examples(40)
    return [replace(one, labels=("garden",)) for one in corpus[:2]] + corpus[2:]


def many_labels(labels, pages=4):
    rng = random.Random(0)

    def text(n):
        return " ".join(rng.choices([*COMMON.split(), *(f"w{n}x", f"w{n + 1}x") * 3], k=30))

    name = "a_rather_long_name_for_a_label_分类_{}".format
    return [
        Example(text(n), name(n), f"https://s{n}x{page}.test/{'path/' * 30}")
        for n in range(labels)
        for page in range(pages)
    ]


class Harvest:
    def __init__(self, test):
        self.test = test

    def examples(self, keep_thin, splits):
        return self.test if "test" in splits else examples(10)


def test_a_model_is_tested_on_the_split_that_it_did_not_learn_from():
    harvest = Harvest(examples(2, seed=1))
    result = evaluate(harvest, train(harvest))
    assert (result.figures.pages, result.warnings, "test split" in result.title) == (6, [], True)
    assert evaluate(harvest, train(examples(seed=2))).figures.pages == evaluate(harvest).figures.pages == 36
    with pytest.raises(UserError, match="no site in its test split"):
        evaluate(Harvest([]), train(harvest))


def test_an_exported_harvest_keeps_its_test_split(tmp_path):
    rows = [
        {"text": one.content.body, "url": one.url, "given_label": one.labels[0], "usable": "true", "split": split}
        for one, split in zip(examples(10), ["train", "dev", "train", "train", "test"] * 6, strict=True)
    ]
    pd.DataFrame(rows).to_csv(table := tmp_path / "export.csv", index=False)
    model = train(table)
    assert (model.about["pages"], evaluate(table, model).figures.pages) == (24, 6)


def test_subdomains_and_mirrors_of_training_pages_are_warned_of():
    corpus = examples(words=100)
    first, second = corpus[:2]
    mirror = Example(f"Mirror: {first.content.body}", first.labels, "https://mirror.test/")
    subdomain = Example("poker odds", "gambling", second.url.replace("//", "//m."))
    assert "2 of the 5 test" in evaluate([mirror, subdomain, *examples(1, seed=4)], train(corpus)).warnings[0]


@pytest.mark.parametrize("method", METHODS[:3])
def test_the_stated_threshold_gives_the_stated_recall_at_1_percent(method):
    model, corpus = train(examples(150, **HARD), method), examples(150, 1, urls=False, **HARD)
    scorer = Scorer(model)
    figures = evaluate(corpus, model).figures
    for label, threshold, recall in figure_text.at_1_percent(figures, figures.labels)[1:]:
        given = [one.labels[0] for one in corpus if label in scorer.score(one.content, float(threshold)).labels]
        assert len(given) - given.count(label) <= 3
        assert f"{given.count(label) / 150:.3f}" == recall != "0.000"


@pytest.mark.parametrize("corpus", [examples(3), [replace(one, url=f"{one.labels[0]}.test") for one in examples(40)]])
def test_a_handful_of_sites_gives_no_accuracy(run, tmp_path, corpus):
    printed = run("train", write_table(tmp_path / "c.csv", corpus), "-o", tmp_path / "m.bcm")
    assert "not known" in printed
    assert "1.000" not in printed
    assert ("too good" in printed) == (len(corpus) > 9)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_predictions_are_out_of_fold_and_in_order(run, tmp_path, ending):
    corpus, path = mislabelled(), tmp_path / f"rows.{ending}"
    figures = json.loads(run("evaluate", write_table(tmp_path / "c.csv", corpus), "--predictions", path, "--json"))
    rows = pd.read_json(path, lines=True) if ending == "jsonl" else getattr(pd, f"read_{ending}")(path)
    assert {*Classified.__struct_fields__, "given_label"} - set(rows.columns) <= {"scores"}
    assert list(zip(rows.url, rows.given_label, strict=True)) == [(one.url, one.labels[0]) for one in corpus]
    assert (rows.label[:2].tolist(), rows.model.nunique()) == (["cooking", "gambling"], 5)
    assert figures["accuracy"] == pytest.approx((rows.label == rows.given_label).mean())
    assert {one["url"] for one in figures["mistakes"][:2]} == {one.url for one in corpus[:2]}


@pytest.mark.parametrize(("labels", "columns"), [(14, 80), (40, 60)])
def test_the_terminals_lines_fit(run, tmp_path, monkeypatch, labels, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = run("evaluate", write_table(tmp_path / "c.csv", many_labels(labels, 8)), "--folds", 2).splitlines()
    assert max(len(line) + line.count("分") + line.count("类") for line in lines) <= columns
    assert 40 < len(lines) < 110


def test_the_page_makes_a_corrections_file(browser):
    corpus = [*mislabelled(), Example("oven bake flour soup", "garden", "javascript:alert(1)")]
    browser.set_content(html(evaluate(corpus)))

    def corrections():
        return {row["url"]: row["label"] for row in csv.DictReader(io.StringIO(browser.input_value("textarea")))}

    assert corrections().items() >= {corpus[0].url: "cooking", corpus[1].url: "gambling"}.items()
    assert browser.locator("li a").count() == browser.locator("li").count() - 1
    browser.click("#keep")
    browser.locator("li", has_text=corpus[1].url).locator("select").select_option(label="drop the site")
    assert corrections() == {corpus[1].url: "-"}
    with browser.expect_download() as saving:
        browser.click("#save")
    assert saving.value.path().read_text() == f"url,label\n{corpus[1].url},-\n"


@pytest.mark.parametrize("labels", [14, pytest.param(400, marks=pytest.mark.slow)])
def test_the_page_fits_a_phone(browser, labels):
    browser.set_viewport_size({"width": 360, "height": 700})
    browser.set_content(html(evaluate(many_labels(labels, 8), folds=2, curves=True)))
    assert browser.evaluate("document.documentElement.scrollHeight") < 7000
    browser.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert browser.evaluate("document.documentElement.scrollWidth") == 360
