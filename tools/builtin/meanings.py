"""A vector for any word. The transformer gives the commoner words theirs, and teaches a quick model the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from classifier.model.tokens import Array
from tools.builtin.encoder import Encoder
from tools.builtin.neighbours import unit

DIMENSIONS = 160
_RIDGE, _STEPS, _TAUGHT_SHARE = 0.3, 15, 0.7


class Meanings:
    """The quick model is a sum of one vector for each piece of a word, fitted by ridge regression."""

    def __init__(self, encoder: Encoder, taught: Sequence[str], english: Sequence[str]) -> None:
        self._tokeniser = encoder.tokeniser
        sample = encoder(english).astype(np.float32)
        centre = sample.mean(axis=0)
        axes = np.linalg.eigh(np.cov(sample.T))[1][:, : -DIMENSIONS - 1 : -1].astype(np.float32)
        taught = list(dict.fromkeys([*english, *taught]))
        self._places = {word: place for place, word in enumerate(taught)}
        parts = (taught[start : start + 50_000] for start in range(0, len(taught), 50_000))
        self._taught = np.vstack([(encoder(part) - centre) @ axes for part in parts])

        # A piece that no taught word has keeps what the transformer's own input vector suggests.
        pieces = self._pieces(taught)
        inputs = encoder.network.get_input_embeddings().weight.detach().float().numpy()[: pieces.shape[1]]
        some = slice(None, None, len(taught) // 100_000 + 1)
        given = pieces[some] @ inputs
        prior = inputs @ np.linalg.solve(
            given.T @ given + np.eye(given.shape[1], dtype="f4"), given.T @ self._taught[some]
        )
        self._table = prior + _ridge(pieces, self._taught - pieces @ prior)

    def __call__(self, words: Sequence[str]) -> Array:
        """Unit vectors, less the mean of these words: a language's words have much in common that is not meaning."""
        vectors = self._pieces(words) @ self._table
        places = np.array([self._places.get(word, -1) for word in words])
        taught = places >= 0
        vectors[taught] += _TAUGHT_SHARE * (self._taught[places[taught]] - vectors[taught])
        return unit(vectors - vectors.mean(axis=0))

    def _pieces(self, words: Sequence[str]) -> Any:
        backend = self._tokeniser.backend_tokenizer
        backend.no_padding()
        split = [one.ids for one in backend.encode_batch_fast(list(words), add_special_tokens=False)]
        sizes = np.array(list(map(len, split)))
        values = np.repeat(np.maximum(sizes, 1) ** -0.5, sizes).astype(np.float32)
        columns = np.fromiter((piece for pieces in split for piece in pieces), np.int32)
        return sparse.csr_array((values, columns, np.append(0, sizes.cumsum())), (len(words), len(self._tokeniser)))


def _ridge(design: Any, targets: Array) -> Array:
    """Preconditioned conjugate gradients, on all columns at once."""
    transposed = design.T.tocsr()
    diagonal = (transposed.power(2).sum(axis=1) + _RIDGE)[:, None]
    residual = transposed @ targets
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = np.einsum("pd,pd->d", residual, direction)
    for _ in range(_STEPS):
        product = transposed @ (design @ direction) + _RIDGE * direction
        step = size / np.einsum("pd,pd->d", direction, product)
        solution += step * direction
        residual -= step * product
        scaled, before = residual / diagonal, size
        size = np.einsum("pd,pd->d", residual, scaled)
        direction = scaled + size / before * direction
    return np.asarray(solution)
