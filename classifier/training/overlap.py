"""What a model keeps of its corpus, so that a test on the same sites or texts can be told from a fair one."""

from collections.abc import Sequence

import numpy as np

from classifier.corpus.duplicates import SKETCH_BYTES, similar_pairs
from classifier.corpus.splits import Identity
from classifier.model.tokens import Array
from classifier.model.weights import Model

MOST_SKETCHES = 20_000


def record(identities: Sequence[Identity]) -> dict[str, Array]:
    sketches = sorted({one.sketch for one in identities})[:MOST_SKETCHES]
    return {
        "sites": np.unique(np.array([one.site for one in identities], np.uint64)),
        "sketches": np.frombuffer(b"".join(sketches), np.uint8),
    }


def seen(model: Model, identities: Sequence[Identity], hosts: Array) -> Array:
    """Whether the model was trained on each page's site or text. Format 1 has hashes of `hosts`, not of domains."""
    sites, nothing = np.array([one.site for one in identities], np.uint64), np.zeros(0, np.uint64)
    trained = model.arrays.get("sites", nothing)
    found = np.isin(sites, trained) | np.isin(hosts, trained)
    packed = model.arrays.get("sketches", nothing).tobytes()
    theirs = [packed[start : start + SKETCH_BYTES] for start in range(0, len(packed), SKETCH_BYTES)]
    for earlier, later in similar_pairs([*theirs, *(one.sketch for one in identities)]):
        if later >= len(theirs):
            found[later - len(theirs)] |= earlier < len(theirs) or found[earlier - len(theirs)]
    return np.asarray(found)
