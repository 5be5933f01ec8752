"""What a model makes of single words."""

import numpy as np

from classifier.kernels.layout import TEXT
from classifier.model.multilingual import row_confidences
from classifier.model.papers import FORMULAS, softmax
from classifier.model.tokens import Array
from classifier.model.weights import DICTIONARY, PAPERS, Model


def word_confidences(model: Model) -> Array:
    """Each label's probability given one word alone, for each word of the vocabulary."""
    if model.method == DICTIONARY:
        return row_confidences(model)
    arrays = model.arrays
    if model.method in PAPERS:
        return FORMULAS[model.method](model).word_confidences(arrays["counts"])
    words = (arrays["groups"] == TEXT) & (arrays["idf"] > 0)
    idf = arrays["idf"][words, None]
    scores = arrays["bias"] + model.weights[words] * idf / np.sqrt(idf**2 + arrays["shape"][TEXT])
    gates, own = arrays["gates"], scores[:, : len(model.labels)]
    ordinary = np.logaddexp.reduce(own[:, gates == 0], axis=1, keepdims=True)
    return softmax(np.where(gates, ordinary - np.logaddexp(-own, -scores[:, gates]), own))
