import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

from classifier import PageClassifier, UserError
from tests.models.corpus import examples
from tests.support import ROOT

X = [one.content.body for one in examples()]
y = [one.labels[0] for one in examples()]


def test_it_works_in_scikit_learns_tools():
    assert cross_val_score(PageClassifier(), pd.Series(X), pd.Series(y), cv=3, scoring="f1_macro").min() > 0.95
    search = GridSearchCV(PageClassifier(), {"method": ["bayes", "joachims"]}, cv=2, scoring="neg_log_loss").fit(X, y)
    assert search.predict(["prune the rose"]).tolist() == ["garden"]


def test_labels_keep_their_type_and_order():
    fitted = PageClassifier().fit(X, np.array([{"cooking": 2, "gambling": 10, "garden": 1}[label] for label in y]))
    assert fitted.classes_.tolist() == [1, 2, 10]
    assert fitted.predict_proba(["poker odds jackpot"]).argmax() == 2
    assert fitted.predict_proba([]).shape == (0, 3)


def test_partial_fit_may_start_with_one_label_and_goes_on_after_predicting():
    fitted = PageClassifier("joachims").partial_fit(X[:1], y[:1]).partial_fit(X[1:9], y[1:9])
    early = fitted.predict_proba(["the rose"])
    late = fitted.partial_fit(X[9:], y[9:]).predict_proba(["the rose"])
    assert late.tolist() == PageClassifier("joachims").fit(X, y).predict_proba(["the rose"]).tolist() != early.tolist()


def test_html_and_files(tmp_path):
    (tmp_path / "page.html").write_text("<title>Poker odds</title><script>rose lawn seed soil</script>")
    pages = [tmp_path / "page.html", b"<p>Simmer the soup<style>casino poker bet {}</style>"]
    pages.append("<script>casino poker bet odds</script><p>Prune the rose")
    assert PageClassifier().fit(X, y).score(pages, ["gambling", "cooking", "garden"]) == 1


def test_labels_that_differ_in_case_are_one_class_spelt_as_it_first_was():
    fitted = PageClassifier().fit(X, [label.title() for label in y[:3]] + y[3:])
    assert fitted.classes_.tolist() == ["Cooking", "Gambling", "Garden"]
    assert next(fitted.verdicts(["poker odds jackpot"])).label == "Gambling"
    assert fitted.score(X, y) == 1


def test_a_pickled_estimator_predicts_but_does_not_silently_start_again():
    copy = pickle.loads(pickle.dumps(PageClassifier().partial_fit(X, y)))
    assert copy.score(X, y) == 1
    with pytest.raises(UserError, match="call fit"):
        copy.partial_fit(X, y)


@pytest.mark.parametrize(
    ("pages", "labels", "message"),
    [
        (X, y[1:], "differ in length"),
        ("one text", y, "not one page"),
        (pd.DataFrame({"text": X}), y, "single column"),
        ([1.5, 2], "ab", "Each item of X"),
        (["a", "b"], ["a", float("nan")], "empty label"),
    ],
)
def test_wrong_input(pages, labels, message):
    with pytest.raises(UserError, match=message):
        PageClassifier().fit(pages, labels)


def test_the_examples_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {})
