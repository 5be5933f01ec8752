"""A dictionary of terms in many languages, and the counting of a page's terms by it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from classifier.document import Zone
from classifier.kernels import entries as e
from classifier.kernels import kernel
from classifier.kernels.layout import CLUES, SPELLING, TABLE_SIZE
from classifier.model.card import Card
from classifier.model.tokens import BLOCK, Array

ROLES = ("trade", "subject", "offer", "against")  # what a term can be to a label that needs an offer
FREQUENCIES = np.exp(-e.COMMONEST - e.COST_STEP * np.arange(e.LEVELS))
_EMPHASIS = {Zone.BODY: 1, Zone.TITLE: 2, Zone.META: 1}  # what one occurrence counts; headings are in the body too
_BUCKET = 4  # entries in the usual one, so that a look-up reads one cache line


class Keys(NamedTuple):
    """What a list of terms is looked up by."""

    whole: Array  # zero for a term without a word in it, or with too many
    stems: Array  # zero unless the term is one long word
    endings: Array  # of the terms of several tokens, without their first tokens


def keys_of(terms: Sequence[str], characters: Array) -> Keys:
    text = np.frombuffer("".join(f"{term}\n" for term in terms).encode("utf-32-le", "surrogatepass"), np.uint32)
    tokens = np.zeros((len(text) + 1, e.TOKEN), np.int64)
    found = kernel("dictionary", "split")(characters, tokens, np.zeros(e.STREAM_SIZE, np.int64), text, 0, len(text))
    ends = np.searchsorted(tokens[:found, e.START], np.cumsum([0, *(len(term) + 1 for term in terms)]))
    keys, first, sizes = np.zeros(found + 1, np.uint64), ends[:-1], np.diff(ends)
    tokens[:, e.JOIN] = np.maximum(tokens[:, e.JOIN], e.JOINED)  # punctuation in a term stands for a space
    kernel("dictionary", "chain")(tokens, ends, keys, len(terms))
    is_word = (sizes == 1) & (tokens[first, e.SIZE] > 0)
    return Keys(
        keys[first] * ((sizes > 0) & (sizes <= e.LONGEST_TERM)),
        tokens[first, e.FALLBACK].astype(np.uint64) * is_word,
        np.unique(np.delete(keys[:found], first[sizes > 0])),
    )


def field(entries: Array, low: int, high: int) -> Array:
    return (entries >> np.uint64(low) & np.uint64((1 << high - low) - 1)).astype(np.int32)


def packed(keys: Array, endings: Array, fields: dict[int, Array]) -> tuple[Array, Array]:
    """Entries in the order of their buckets, and each bucket's size. `fields` are named by their first bits."""
    bare = np.setdiff1d(endings, keys)
    content = np.zeros(len(keys), np.uint64)
    for low, numbers in fields.items():
        content |= numbers.astype(np.uint64) << np.uint64(low)
    content = np.append(content, np.full(len(bare), e.NO_LANGUAGE << e.LANGUAGE, np.uint64))
    keys = np.append(keys, bare)
    content |= np.isin(keys, endings).astype(np.uint64) << np.uint64(e.EXTENDS)
    content |= keys >> np.uint64(e.FINGERPRINT) << np.uint64(e.FINGERPRINT)
    count = 1 << (len(keys) // _BUCKET).bit_length()
    buckets = (keys & np.uint64(count - 1)).astype(np.int64)
    entries = np.append(content[np.lexsort((content, buckets))], np.uint64(0))
    return entries, np.bincount(buckets, minlength=count).astype(np.uint16)


class Dictionary:
    """Immutable, and safe to share between threads."""

    def __init__(self, characters: Array, entries: Array, bucket_sizes: Array, affixes: Array) -> None:
        self.characters, self.entries, self.affixes = characters, entries, affixes
        self.buckets = np.zeros(len(bucket_sizes) + 1, np.int32)
        np.cumsum(bucket_sizes, dtype=np.int32, out=self.buckets[1:])


def is_sound(arrays: dict[str, Array], card: Card) -> bool:
    """Whether a model's arrays have the sizes that the kernels take on trust. They clamp each entry's own numbers."""
    rows, labels = len(arrays["weights"]), len(card.labels) - len(card.added)
    guarded = len(arrays["guarded"])
    forms = {
        "characters": ("u8", TABLE_SIZE),
        "affixes": ("u8", e.AFFIXES, e.AFFIX),
        "languages": ("S3", e.LANGUAGES),
        "language": ("f8", 2),
        "weights": ("i1", rows, arrays["weights"].shape[-1]),
        "bias": ("f8", labels),
        "shape": ("f8", 7),
        "telling": ("f8", e.LEVELS),
        "roles": ("f4", e.ROLES, len(ROLES) * guarded + 1),
        "guarded": ("u1", guarded),
        "tests": ("f8", guarded, e.TESTS, e.SIGNAL_COUNT),
    }
    return bool(
        all((arrays[name].dtype, *arrays[name].shape) == form for name, form in forms.items())
        and fill_their_buckets(arrays["entries"], arrays["buckets"])
        and rows > 0
        and arrays["weights"].shape[1] >= labels + 2 > guarded + 2
        and (arrays["guarded"] < labels).all()
    )


def fill_their_buckets(entries: Array, sizes: Array) -> bool:
    """One entry more than the buckets hold closes the list, so that an empty last bucket can be read."""
    return bool(
        (entries.dtype.str, entries.ndim, sizes.dtype.str, sizes.ndim) == ("<u8", 1, "<u2", 1)
        and len(sizes).bit_count() == 1
        and sizes.sum(dtype=np.int64) + 1 == len(entries) < 1 << 31
    )


class TermCounter:
    """Counts the terms of each zone's text, which may come in chunks cut anywhere. Not for two threads at once."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.size = 0  # so many terms have occurred, and are listed in the next four arrays
        self.terms = np.zeros((e.MOST_TERMS, e.TERM), np.int64)
        self.spellings = np.zeros((e.MOST_TERMS, 1 + SPELLING), np.uint32)  # a length, then code points
        self.chosen, self.values = np.zeros(e.MOST_TERMS, np.uint64), np.zeros(e.MOST_TERMS)
        self.amounts = np.zeros(e.LANGUAGES)  # how much of the text is in each language; a word is `WORD`
        self.tails: dict[Zone, str] = {}  # the last characters of each zone whose last line has not ended
        self._totals, self._streams = np.zeros(2, np.int64), np.zeros((len(_EMPHASIS), e.STREAM_SIZE), np.int64)
        tokens, places = np.empty((BLOCK + 1, e.TOKEN), np.int64), np.zeros(4 * e.MOST_TERMS, np.int32)
        entries, buckets = dictionary.entries, dictionary.buckets
        looking = entries, buckets, len(buckets) - 2, dictionary.affixes
        shared = *looking, tokens, places, self.terms, self.spellings, self._totals
        self._kernels = {
            zone: (
                kernel("dictionary", "split").bind(dictionary.characters, tokens, stream),
                kernel("dictionary", "match").bind(*shared, stream, emphasis),
            )
            for (zone, emphasis), stream in zip(_EMPHASIS.items(), self._streams, strict=True)
        }
        self._resolve = kernel("dictionary", "resolve").bind(
            entries, len(entries) - 1, FREQUENCIES, self.terms, np.zeros(e.LANGUAGES), self.amounts, self.chosen,
            self.values,
        )  # fmt: skip

    @property
    def amount(self) -> int:
        """Of all the text, known or not."""
        return int(self._totals.item(0))

    def count(self, text: str, zone: Zone, step: int = 1) -> None:
        if zone not in self._kernels:
            return
        split, match = self._kernels[zone]
        for start in range(0, len(text), BLOCK):
            tail = self.tails.pop(zone, "")
            block = tail + text[start : start + BLOCK]
            if block[-1] != "\n":
                self.tails[zone] = block[-SPELLING:]
            encoded = block.encode("utf-32-le", "surrogatepass")
            self.size = match(encoded, len(block), split(encoded, len(tail), len(block)), self.size, step)

    def reset(self) -> None:
        self.size = 0
        self._totals.fill(0)
        self._streams.fill(0)
        self.tails.clear()

    def resolve(self) -> int:
        """Fill in `chosen`, `values` and `amounts`, and return the number of the main language."""
        return self._resolve(self.size)

    def spelt(self, weights: Array) -> str:
        """The terms with the greatest positive weights, as the page has them, each after a line end."""
        best = np.argsort(-weights, kind="stable")[:CLUES]
        spellings = self.spellings[best[weights[best] > 0]].tolist()
        return "".join("\n" + " ".join("".join(map(chr, codes[1 : 1 + codes[0]])).split()) for codes in spellings)

    @contextmanager
    def as_if_ended(self) -> Iterator[None]:
        """Count the words that are still being read, and then take them back and leave them open."""
        size = self.size
        self._end_words(1)
        try:
            yield
        finally:
            self._end_words(-1)
            self.size = size

    def _end_words(self, step: int) -> None:
        if self.tails:
            streams, tails = self._streams.copy(), self.tails.copy()
            for zone in sorted(tails):
                self.count("\n", zone, step)
            self._streams[:], self.tails = streams, tails
