"""Sum up ordinary pages, against which `train --base` tells a new label's pages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifier.corpus.read import document_of, read_corpus
from classifier.model.extension import summary
from classifier.model.multilingual import DictionaryScorer
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training.background import Background, digest_of, row_moment

DIMENSIONS, LEVELS = 96, 40
ENGLISH = 6  # how much an English page counts, since few of these are, and most of a user's will be


def measure_background(model: Model, row_vectors: Array, corpora: Sequence[Path]) -> Background:
    vectors = row_vectors[:, :DIMENSIONS]
    meanings = np.round(vectors * (LEVELS / np.abs(vectors).max())).astype(np.int8)
    scorer, pages, weights = DictionaryScorer(model), [], []
    for example in (example for corpus in corpora for example in read_corpus(corpus, labelled=False)):
        if profile := scorer.read(document_of(example)):
            pages.append(profile)
            weights.append(1 if scorer.counter.amounts.argmax() else ENGLISH)
    shares, summaries = np.array(weights) / sum(weights), np.array([summary(page, meanings) for page in pages])
    means, squares = (row_moment(pages, shares, power, len(meanings)).astype(np.float32) for power in (1, 2))
    covariance = np.cov(summaries.T, aweights=shares)
    return Background(digest_of(model), meanings, shares @ summaries, covariance, means, squares - means**2)
