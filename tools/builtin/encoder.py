"""Words to vectors by a multilingual transformer. This is the slow step of a build, so results are kept on disk."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tools.builtin.vocabulary import JUDGED, frequencies

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABSE = "sentence-transformers/LaBSE"  # four times slower, and used only for Bengali, which the other never learnt
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "bayescrawl", "embeddings").expanduser()
ENGLISH_WORDS = 40_000
_SAVED_TOGETHER, _BATCH_TOKENS = 8192, 1024
_EVERY_FORM, _FAMILY_LETTERS = 2000, 6


class Encoder:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, CACHE / name.rpartition("/")[2]
        self.known: dict[str, NDArray[Any]] = {}
        for path in sorted(self.folder.glob("*.npz")):
            with np.load(path) as saved:
                self.known.update(zip(saved["words"].tolist(), saved["vectors"], strict=True))

    @cached_property
    def tokeniser(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self.name)

    @cached_property
    def network(self) -> Any:
        from transformers import AutoModel

        return AutoModel.from_pretrained(self.name, dtype=torch.bfloat16).eval()

    def __call__(self, words: Sequence[str]) -> NDArray[Any]:
        new = [word for word in dict.fromkeys(words) if word not in self.known]
        for start in range(0, len(new), _SAVED_TOGETHER):
            self._encode(new[start : start + _SAVED_TOGETHER])
        return np.array([self.known[word] for word in words])

    def _encode(self, words: list[str]) -> None:
        by_length = defaultdict(list)  # so that no batch needs padding
        for word, pieces in zip(words, self.tokeniser(words).input_ids, strict=True):
            by_length[len(pieces)].append((word, pieces))
        for length, alike in by_length.items():
            with torch.inference_mode():
                batches = torch.tensor([pieces for _, pieces in alike]).split(_BATCH_TOKENS // length)
                vectors = torch.cat([self._pooled(self.network(input_ids=batch)) for batch in batches])
            self.known.update(zip((word for word, _ in alike), vectors.half().numpy(), strict=True))
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{os.getpid()}.draft"
        with draft.open("wb") as stream:
            np.savez(stream, words=np.array(words), vectors=np.array([self.known[word] for word in words]))
        draft.replace(self.folder / f"{len(self.known):08}-{os.getpid()}.npz")

    def _pooled(self, output: Any) -> Any:
        return output.pooler_output.float() if self.name == LABSE else output.last_hidden_state.float().mean(1)


def _one_of_each_family(language: str) -> Iterator[str]:
    """Past the commonest words, those that begin alike are mostly forms of one word."""
    seen = set()
    for rank, word in enumerate(frequencies(language)):
        if rank < _EVERY_FORM or language == "vi" or word[:_FAMILY_LETTERS] not in seen:
            yield word
        seen.add(word[:_FAMILY_LETTERS])


def worth_encoding(count: int) -> list[str]:
    """English, and then the other languages' words in turn, commonest first."""
    english = list(frequencies("en"))[:ENGLISH_WORDS]
    rounds = zip_longest(*(_one_of_each_family(language) for language in JUDGED if language not in ("en", "bn")))
    return list(dict.fromkeys([*english, *(word for words in rounds for word in words if word)]))[:count]
