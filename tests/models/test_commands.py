import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from classifier import Document, Example, Model, evaluate, train
from classifier.model.card import Card
from classifier.training.metrics import Scored, measure
from tests.models.corpus import TOPICS, examples, texts, write_table
from tests.support import bayescrawl

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    write_table(folder / "train.csv", examples(30))
    write_table(folder / "test.csv", [*examples(10, seed=1), *texts([("cooking", TOPICS["garden"])])])
    write_table(folder / "one.csv", examples(labels=["garden"]))
    (folder / "bad.bcm").write_bytes(train(examples()).to_bytes()[:500])
    train(folder / "train.csv").save(folder / "model.bcm")
    return folder


def test_train_saves_a_model_and_prints_held_out_figures(folder):
    done = bayescrawl("train", "train.csv", "test.csv", "-o", "new.bcm", "--false-positive-rate", 0.001, cwd=folder)
    model = Model.load(folder / "new.bcm")
    assert (model.about["corpora"], model.about["pages"]) == (["train.csv", "test.csv"], 121)
    assert f"{model.about['held_out']['accuracy']:.3f} (95% interval" in done.stdout
    assert "too few held-out pages" in done.stderr


def test_evaluate_names_the_worst_mistake_and_warns_only_of_real_overlap(folder):
    done = bayescrawl("evaluate", "test.csv", "--model", "model.bcm", cwd=folder)
    assert "0.968 (95% interval 0.838 to 0.994, on 31 pages)" in done.stdout
    assert "32" in done.stdout.partition("Worst mistakes")[2]
    assert "trained on" not in done.stderr
    assert "90 of the 90 test pages" in bayescrawl("evaluate", "train.csv", "--model", "model.bcm", cwd=folder).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train one.csv -o x.bcm", "only one label"),
        ("train missing.csv -o x.bcm", "no corpus at missing.csv"),
        ("train train.csv -o train.csv", "is an input"),
        ("train train.csv -o .", "is a folder"),
        ("train train.csv -o x.bcm --feedback .", "no run at"),
        ("evaluate test.csv --predictions test.csv", "is an input"),
        ("evaluate test.csv --predictions x.csv -o x.csv", "a file of its own"),
        ("evaluate test.csv --predictions x.xlsx", "ends in .jsonl"),
        ("evaluate test.csv --model bad.bcm", "bad.bcm is damaged"),
        ("evaluate test.csv --model model.bcm --method svm", "for cross-validation"),
        ("evaluate one.csv --model builtin", "none of the model's labels"),
    ],
)
def test_a_wrong_call_gets_one_sentence(folder, arguments, message):
    done = bayescrawl(*arguments.split(), status=2, cwd=folder)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (folder / "x.bcm").exists()


def test_cross_validation_does_not_reward_remembering_a_site():
    labels = np.random.default_rng(0).choice(["a", "b"], 80)
    corpus = [
        Example(Document(f"welcome to site{site} page{page}"), (str(label),), f"https://site{site}.test/{page}")
        for site, label in enumerate(labels)
        for page in range(5)
    ]
    result = evaluate(corpus, method="joachims")
    assert (result.figures.pages, result.warnings) == (400, [])
    assert result.figures.accuracy < 0.7


def test_a_training_fraction_tests_on_the_rest():
    assert evaluate(examples(50), method="monson", train_fraction=0.1).figures.pages == 135
    assert evaluate(examples(50), method="monson", train_fraction=0.1, folds=2).figures.pages == 150


def test_pages_with_a_label_that_the_model_lacks_can_only_be_false_positives():
    corpus = texts([("Gambling", TOPICS["gambling"]), ("misc", TOPICS["gambling"] + " x"), ("misc", TOPICS["garden"])])
    result = evaluate(corpus, train(examples()))
    gambling = result.figures.labels[1]
    assert (result.figures.pages, gambling.precision, gambling.false_positive_rate) == (1, 0.5, 0.5)
    assert "misc" in result.warnings[0]


def test_the_figures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.dirichlet([0.5] * 3, 20_000)
    actual, best = (scores.cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1), scores.argmax(axis=1)
    marks, card = np.eye(3, dtype=bool), Card("", tuple("abc"), (0, 0, 0))
    figures = measure(card, Scored(scores, marks[actual], np.ones(20_000)), np.arange(20_000))
    precision, recall, _, _ = precision_recall_fscore_support(actual, best)
    assert [(one.precision, one.recall) for one in figures.labels] == list(zip(precision, recall, strict=True))
    assert figures.confusion == confusion_matrix(actual, best).tolist()
    assert figures.calibration_error < 0.015  # the labels were drawn from the scores
    boastful = measure(card, Scored(marks[best] * 1.0, marks[actual], np.ones(20_000)), np.arange(20_000))
    assert boastful.calibration_error == pytest.approx(1 - figures.accuracy)


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--method", "monson"], ["--model", "builtin"]])
def test_the_page_stands_alone_and_shows_labels_as_text(tmp_path, browser, options):
    corpus = [
        Example(one.content, (HOSTILE,), one.url) if "garden" in one.labels else one for one in examples(share=0.05)
    ]
    done = bayescrawl("evaluate", write_table(tmp_path / "c.csv", corpus), *options, "-o", tmp_path / "page.html")
    assert "\x1b" not in done.stdout + done.stderr
    requests = []
    browser.on("request", lambda request: requests.append(request.url))
    browser.goto((tmp_path / "page.html").as_uri())
    assert len(requests) == 1
    assert "<img src=x" in browser.inner_text("body")
    assert browser.locator("img").count() == 0
    drawn = [figure.locator("rect, circle").count() > 0 for figure in browser.locator("figure").all()]
    assert drawn == ["monson" in options, True, True, True, True, True]
