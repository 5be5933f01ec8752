"""The tables of docs/accuracy.md: python -m benchmarks.accuracy"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.measure import SHARED, unpacked
from classifier import Example, Model, Scorer, Verdict, evaluate, train
from classifier.corpus.read import document_of, read_corpus
from classifier.evaluation.pages import Pages
from classifier.evaluation.results import Curve
from classifier.model.card import Card
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.training.heldout import FOLDS
from classifier.training.metrics import Figures, Scored, measure

METHODS = ("bayes", "svm", "monson", "joachims")
CORPORA = ("gambling-indonesian.csv", "site-texts.csv", "odp-descriptions.csv")
OTHER_TOPICS = ("travel", "food", "law and government")  # of site-texts.csv
UNIVERSITY = re.compile(rb"//(?:[\w-]+\.)*([\w-]+\.edu)\b")
PEERS = {
    "LinearSVC": lambda: make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0)),
    "ComplementNB": lambda: make_pipeline(TfidfVectorizer(sublinear_tf=True), ComplementNB(alpha=0.1)),
    "MultinomialNB": lambda: make_pipeline(CountVectorizer(), MultinomialNB()),
}


def peer_figures(peer: str, pages: Pages, tests: Iterable[Array]) -> Figures:
    """Test on each set of pages in turn, after training on all the others. The peers get the same text."""
    texts = np.array([document_of(one).text for one in pages.examples(np.ones(len(pages), bool))], object)
    scores, tested = np.zeros((len(pages), len(pages.targets.labels))), np.zeros(len(pages), bool)
    for testing in tests:
        fitted = PEERS[peer]().fit(texts[~testing], pages.targets.first[~testing])
        scores[np.ix_(testing, fitted.classes_)] = chances(fitted, texts[testing])
        tested |= testing
    truth = pages.targets.of(np.flatnonzero(tested))
    card = Card(peer, tuple(pages.targets.labels), (0.0,) * truth.shape[1])
    return measure(card, Scored(scores[tested], truth, np.ones(len(truth))), np.flatnonzero(tested))


def chances(fitted: Any, texts: Array) -> Array:
    if hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict_proba(texts))
    margins = fitted.decision_function(texts)
    return softmax(margins if margins.ndim == 2 else np.column_stack([-margins, margins]))


def cross_validated_peer(peer: str, corpus: Path) -> Figures:
    pages = Pages(read_corpus(corpus), None)
    folds = np.array(pages.groups.folds(FOLDS))
    return peer_figures(peer, pages, (folds == fold for fold in range(FOLDS)))


def row(name: str, cells: Iterable[float | str | None]) -> None:
    print(
        "|",
        name,
        *(f"| {cell:.3f}" if isinstance(cell, float) else f"| {cell or ''}" for cell in cells),
        "|",
        flush=True,
    )


def header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")


def compare(odp: Path, data: Path) -> None:
    header("method", "ODP accuracy", "ODP recall", "ODP calibration error", *CORPORA)
    for method in METHODS:
        dev = evaluate(odp / "dev.tsv", train(odp / "train.tsv", method)).figures
        others = [evaluate(data / name, method=method).figures.accuracy for name in CORPORA]
        row(f"`{method}`", [dev.accuracy, dev.recall_at_1_percent, dev.calibration_error, *others])
    training = list(read_corpus(odp / "train.tsv"))
    pages = Pages([*training, *read_corpus(odp / "dev.tsv")], None)
    for peer in PEERS:
        dev = peer_figures(peer, pages, [np.arange(len(pages)) >= len(training)])
        error = None if peer == "LinearSVC" else dev.calibration_error  # it gives no probabilities
        others = [cross_validated_peer(peer, data / name).accuracy for name in CORPORA]
        row(peer, [dev.accuracy, dev.recall_at_1_percent, error, *others])


def university_folds(pages: Sequence[Example]) -> Array:
    """These pages have no address, so each goes with the university that it links to most, if any."""
    links = (Counter(UNIVERSITY.findall(Path(page.source).read_bytes().lower())) for page in pages)
    homes = [found.most_common(1)[0][0] if found else b"%d" % number for number, found in enumerate(links)]
    places = {home: place for place, (home, _) in enumerate(Counter(homes).most_common())}
    return np.array([places[home] % FOLDS for home in homes])


def on_other_universities(folder: Path, method: str) -> float:
    """The accuracy of a method or a peer."""
    examples = list(read_corpus(folder))
    pages, folds = Pages(examples, None), university_folds(examples)
    tests = [folds == fold for fold in range(FOLDS)]
    if method in PEERS:
        return peer_figures(method, pages, tests).accuracy
    found = [evaluate(pages.examples(test), train(pages.examples(~test), method)).figures for test in tests]
    return sum(figures.accuracy * figures.pages for figures in found) / len(pages)


def unlike_sites(folder: Path) -> None:
    header("method", "pages drawn at random", "other universities")
    for method in ("bayes", "svm"):
        row(f"`{method}`", [evaluate(folder, method=method).figures.accuracy, on_other_universities(folder, method)])
    row("LinearSVC", [cross_validated_peer("LinearSVC", folder).accuracy, on_other_universities(folder, "LinearSVC")])


def on_other_topics(model: Model, site_texts: Path) -> list[Verdict]:
    scorer = Scorer(model)
    return [scorer.score(document_of(one)) for one in read_corpus(site_texts) if one.labels[0] in OTHER_TOPICS]


def none_of_these(odp: Path, site_texts: Path) -> None:
    tested = train(odp / "train.tsv")
    untested = replace(tested, arrays={name: array for name, array in tested.arrays.items() if name != "affinities"})
    header("", "other topics: labelled", "at over 0.9", "own topics: unsure")
    for name, model in (("with the test", tested), ("without", untested)):
        verdicts = on_other_topics(model, site_texts)
        given = [verdict.confidence for verdict in verdicts if verdict.label]
        counts = f"{len(given)} of {len(verdicts)}", str(sum(confidence > 0.9 for confidence in given))
        row(name, [*counts, evaluate(odp / "dev.tsv", model).figures.unsure])


def show_curve(name: str, curve: Curve | None, steps: Sequence[float]) -> None:
    assert curve is not None
    header(name, *map(str, steps))
    for title, values in zip(("accuracy", "false positives", "false negatives"), curve[1:], strict=True):
        row(title, [float(values[list(curve.steps).index(step)].mean()) for step in steps])


def repeat_the_paper(odp: Path) -> None:
    """Monson's experiments. Each label is judged against the rest, and the figures are means over the labels."""
    both = [odp / "train.tsv", odp / "dev.tsv"]
    model = train(both[0], "monson")
    trials = {
        "training pages": evaluate(both[0], model, curves=True),
        "test pages": evaluate(both[1], model, curves=True),
        "test pages, trained on 10% of the sites": evaluate(both, method="monson", train_fraction=0.1, curves=True),
    }
    header("", "accuracy", "false positives", "false negatives")
    for name, trial in trials.items():
        assert trial.by_threshold is not None
        half = list(trial.by_threshold.steps).index(0.5)
        row(name, [float(values[half].mean()) for values in trial.by_threshold[1:]])
    show_curve("k", trials["test pages"].by_k, (1, 2, 5, 10, 20, 50, 100, 500))
    show_curve("threshold", trials["test pages"].by_threshold, (0.01, 0.1, 0.5, 0.9, 0.99))


if __name__ == "__main__":
    compare(unpacked("odp-pages"), SHARED / "data")
    unlike_sites(unpacked("page-functions"))
    none_of_these(unpacked("odp-pages"), SHARED / "data" / "site-texts.csv")
    repeat_the_paper(unpacked("odp-pages"))
