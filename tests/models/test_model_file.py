import pickle
import subprocess
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from classifier import Document, Model, Scorer, UserError, train
from classifier.model.file import MAGIC, METHODS, read_model_file
from tests.models.corpus import TOPICS, examples
from tests.support import ROOT


@pytest.fixture(scope="module")
def model():
    return train(examples())


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_is_the_same_model(method, tmp_path):
    model = train(examples(), method)
    model.save(tmp_path / "new/model.bcm")
    loaded = Model.load(tmp_path / "new/model.bcm")
    assert (loaded.card, loaded.about) == (model.card, model.about)
    assert Scorer(loaded).score(TOPICS["garden"]) == Scorer(model).score(TOPICS["garden"])
    assert read_model_file(tmp_path / "new/model.bcm") == (model.card, model.to_bytes())


def test_a_model_of_format_1_still_scores_as_it_did():
    """This fails if the tokeniser's hashes or the kernels' arithmetic change."""
    page = Document("Prune the ROSE hedge, café 日本語", "garden soil", "compost", "lawn", "https://garden.test/")
    verdict = Scorer(Model.load(ROOT / "tests/fixtures/format-1/model.bcm")).score(page)
    assert verdict.scores == pytest.approx(
        {"cooking": 0.000159730426, "gambling": 0.000378414005, "garden": 0.999461856}, rel=1e-6
    )


def test_a_model_of_format_2_still_scores_as_it_did():
    page = Document(
        "Prune the ROSE hedge in week 12, café 日本語", "garden soil", "compost", "lawn", "https://garden.test/"
    )
    (path,) = (ROOT / "tests/fixtures/format-2/audit").glob("*.bcm")
    assert Scorer(Model.load(path)).score(page).scores == pytest.approx(
        {"cooking": 0.0120836266, "football": 0.0245063239, "gambling": 0.00897863351, "gardening": 0.954431416},
        rel=1e-6,
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a bayescrawl model"),
        (lambda data: pickle.dumps({}), "not a bayescrawl model"),
        (lambda data: data[: len(MAGIC) + 2], "damaged"),
        (lambda data: data[:-1], "damaged"),
        (lambda data: data + b"\n", "damaged"),
        (lambda data: data.replace(b"garden", b"harden"), "damaged"),
        (lambda data: data[:-50] + bytes([data[-50] ^ 1]) + data[-49:], "damaged"),
        (lambda data: MAGIC + b"\3" + data[len(MAGIC) + 1 :], "has format 3, and this bayescrawl reads up to 2"),
    ],
)
@pytest.mark.parametrize("read", [Model.load, read_model_file])
def test_a_bad_file_is_refused_by_name(model, tmp_path, spoil, message, read):
    (tmp_path / "bad.bcm").write_bytes(spoil(model.to_bytes()))
    with pytest.raises(UserError, match=rf"bad\.bcm.*{message}"):
        read(tmp_path / "bad.bcm")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("rows", lambda rows: rows + 1),
        ("groups", lambda groups: groups + 8),
        ("weights", lambda weights: weights[1:]),
        ("gates", lambda gates: gates + 9),
        ("bias", lambda bias: bias.astype(np.float32)),
        ("weights", lambda weights: weights * np.float16("nan")),
        ("bias", lambda bias: bias + np.inf),
    ],
)
def test_arrays_that_do_not_fit_are_refused_even_with_a_right_checksum(model, name, change):
    with pytest.raises(UserError, match="damaged"):
        Model.from_bytes(replace(model, arrays=model.arrays | {name: change(model.arrays[name])}).to_bytes())


@pytest.mark.parametrize(
    "change",
    [
        {"id": "/../../x"},
        {"id": ""},
        {"id": "bayes-1\n"},
        {"thresholds": (0.5, 0.5, float("nan"))},
        {"thresholds": (0.5, 0.5, float("inf"))},
        {"thresholds": (0.5, 0.5, -1)},
        {"labels": ("a", "a", "b")},
        {"added": ("unknown",)},
    ],
)
@pytest.mark.parametrize("read", [Model.load, read_model_file])
def test_a_card_that_makes_no_sense_is_refused(model, tmp_path, change, read):
    replace(model, card=msgspec.structs.replace(model.card, **change)).save(tmp_path / "bad.bcm")
    with pytest.raises(UserError, match="damaged"):
        read(tmp_path / "bad.bcm")


def test_the_id_changes_with_anything_that_changes_a_verdict(model):
    assert len({model.card.id, train(examples(seed=1)).card.id, train(examples(), threshold=0.9).card.id}) == 3


def test_reading_a_card_imports_no_numpy():
    code = "import sys, classifier.model.file as m; m.read_model_file('builtin'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
