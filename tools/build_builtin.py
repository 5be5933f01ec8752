"""Rebuild the built-in model: python -m tools.build_builtin category-words.tsv ORDINARY_PAGES...

It needs the `builtin` extra, and downloads two encoders. docs/builtin.md explains the recipe and gives the credit.
"""

import sys
from pathlib import Path

import numpy as np

from classifier.files.output import replacing
from classifier.kernels import entries as e
from classifier.model.card import Card
from classifier.model.dictionary import FREQUENCIES, packed
from classifier.model.file import BUILTIN
from classifier.model.tokens import Array, Reading
from classifier.model.weights import DICTIONARY, Model
from classifier.training.background import BACKGROUND, Background
from tools.builtin import constants
from tools.builtin.alphabet import characters
from tools.builtin.encoder import LABSE, MINILM, Encoder, worth_encoding
from tools.builtin.english import English, english
from tools.builtin.lists import GUARDED
from tools.builtin.meanings import Meanings
from tools.builtin.ordinary import measure_background
from tools.builtin.projection import Entries, Projection, topic_entries
from tools.builtin.roles import affix_table, role_table, with_roles, with_typical_rows
from tools.builtin.vocabulary import JUDGED, LANGUAGES, frequencies

CREDITS = [
    "Word lists from github.com/domantasm96/URL-categorization-using-machine-learning (MIT), made from sites labelled "
    "by CrowdFlower contributors, with model-written word lists added.",
    "Word frequencies from wordfreq by Robyn Speer and from its sources (CC BY-SA 4.0); this model is shared under the "
    "same licence. Thai words from PyThaiNLP (CC0), and Vietnamese words from pyvi (MIT).",
    f"Words were matched across languages with {MINILM} and {LABSE} (Apache-2.0).",
]
ENCODED, BENGALI, BENGALI_ANCHORS = 370_000, 14_000, 8_000  # words that go through the transformers
WIDTH, STEP = 32, 1 / 24  # a row is padded to a size that processors like, and its weights are whole steps


def _weights(words: English) -> Array:
    weights = np.zeros((len(words.terms), WIDTH))
    weights[:, : words.weights.shape[1]] = words.weights
    return np.clip(np.round(weights / STEP), -127, 127).astype(np.int8)


def assemble(words: English, entries: Entries, endings: Array) -> Model:
    entries, roles, more_endings = with_roles(entries)
    entries = with_typical_rows(entries, roles, words)
    strengths = np.round(entries.strengths * (e.LEVELS - 1))
    costs = np.clip(np.round((-np.log(entries.frequencies) - e.COMMONEST) / e.COST_STEP), 0, e.LEVELS - 1)
    fields = {e.LANGUAGE: entries.languages, e.COST: costs, e.STRENGTH: strengths, e.ROLE: roles}
    table, buckets = packed(
        entries.keys, np.union1d(endings, more_endings), fields | {e.ROW: entries.rows * (strengths > 0)}
    )
    arrays = {
        "characters": characters(),
        "entries": table,
        "buckets": buckets,
        "affixes": affix_table(),
        "languages": np.array(LANGUAGES + [""] * (e.LANGUAGES - len(LANGUAGES)), "S3"),
        "language": np.array([constants.LEAST_KNOWN, constants.SLACK * e.WORD]),
        "weights": _weights(words),
        "bias": np.array([constants.BIAS.get(label, 0.0) for label in words.labels]),
        "shape": np.array([STEP, *constants.TOPIC_SHAPE, constants.GUARD_PADDING, *constants.TEMPERING]),
        "telling": np.clip(
            np.log(constants.EVERYDAY / FREQUENCIES) / np.log(constants.EVERYDAY / constants.RARE), 0.1, 1
        ),
        "roles": role_table(),
        "guarded": np.array([words.labels.index(label) for label in GUARDED], np.uint8),
        "tests": np.array(
            [[[test.get(signal, 0.0) for signal in e.SIGNALS] for test in constants.TESTS[label]] for label in GUARDED]
        ),
    }
    card = Card("", tuple(words.labels), (), languages=tuple(JUDGED))
    model = Model(card, DICTIONARY, Reading.PHRASES, arrays, {"attribution": CREDITS})
    bars = [constants.GUARDED_THRESHOLD if label in GUARDED else constants.THRESHOLD for label in words.labels]
    return model.with_thresholds(bars, "builtin")


def build(category_words: Path, ordinary: list[Path]) -> tuple[Model, Background]:
    encoder = Encoder(MINILM)
    words = english(category_words, encoder)
    usual = Meanings(encoder, worth_encoding(ENCODED), words.terms)
    bengali = Meanings(Encoder(LABSE), list(frequencies("bn"))[:BENGALI], words.terms[:BENGALI_ANCHORS])
    projections = Projection(words, usual), Projection(words, bengali, BENGALI_ANCHORS)
    model = assemble(words, *topic_entries(words, *projections))
    return model, measure_background(model, usual(words.terms), ordinary)


def save(model: Model, background: Background) -> None:
    with replacing(BUILTIN) as output:
        output.write(model.to_bytes(level=15))
    with replacing(BACKGROUND) as output:
        np.savez_compressed(output, **background._asdict())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    save(*build(Path(sys.argv[1]), list(map(Path, sys.argv[2:]))))
