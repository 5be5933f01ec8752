"""Near-duplicate texts, by MinHash with one permutation, and locality-sensitive hashing to find them.

Runs store sketches and band keys, so a change to how either is made needs a new run format.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import itemgetter
from string import ascii_lowercase, ascii_uppercase

SKETCH_BYTES = 64
BANDS = 16  # of four bytes: texts with a resemblance of 0.7 share a band 99 times in 100, and of 0.2 twice
NEAR = 0.7  # about what is left when one word in twenty-five is changed

MOST_COMPARED = 500  # earlier texts with one band in common

_SHINGLE_BYTES = 16  # three or four words
_MOST_BYTES = 1 << 14  # from the middle of a longer text
_LOWER = bytes.maketrans(ascii_uppercase.encode(), ascii_lowercase.encode())
_IGNORED = bytes(code for code in range(128) if not chr(code).isalnum())
_MIX, _FINISH = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93


def sketch(text: str) -> bytes:
    """`SKETCH_BYTES` that stand for a text, whatever its ASCII case, spacing and punctuation. Empty for no text."""
    import numpy as np  # here, so that a process which only compares sketches starts without it

    letters = text.encode(errors="replace").translate(_LOWER, _IGNORED)
    if not letters:
        return b""
    start = max(0, len(letters) - _MOST_BYTES) // 2
    letters = letters[start : start + _MOST_BYTES].ljust(_SHINGLE_BYTES)
    halves = np.ndarray(len(letters) - 7, "<u8", letters, strides=(1,)) * np.uint64(_MIX)
    hashes = np.sort((((halves[:-8] >> 29 ^ halves[:-8]) + halves[8:]) * np.uint64(_FINISH) >> 32).astype(np.uint32))
    # Each byte is of the first hash from one of 64 even steps on, so a short text leaves none of them empty.
    steps = np.arange(0, 1 << 32, 1 << 26, dtype=np.uint32)
    gaps = hashes.take(hashes.searchsorted(steps), mode="wrap") - steps
    return bytes((gaps * np.uint32(_MIX >> 32) >> 24).astype(np.uint8))


def band_keys(sketch: bytes) -> list[int]:
    """Keys of 36 bits to index a sketch by. Sketches that share one are worth testing with `is_near_duplicate`."""
    return [band << 32 | int.from_bytes(sketch[band::BANDS]) for band in range(BANDS)] if sketch else []


def resemblance(one: bytes, other: bytes) -> float:
    """An estimate, good to about 0.06, of the share of two texts' phrases that both have. No text is like no other."""
    if not one or not other:
        return 0.0
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(SKETCH_BYTES).count(0) / SKETCH_BYTES


def is_near_duplicate(one: bytes, other: bytes) -> bool:
    return resemblance(one, other) >= NEAR


def similar_pairs(sketches: Sequence[bytes], least: float = NEAR) -> Iterator[tuple[int, int]]:
    """Enough pairs of places in `sketches` to join each text to its copies, in linear time. Pairs may repeat."""
    for band in range(BANDS):
        latest: dict[bytes, int] = {}
        for place, own in enumerate(sketches):
            key = own[band::BANDS]
            earlier, latest[key] = latest.get(key), place
            if earlier is not None and resemblance(sketches[earlier], own) >= least:
                yield earlier, place


def later_copies(sketches: Sequence[bytes]) -> set[int]:
    """The places of the texts that are nearly an earlier one, or that come after `MOST_COMPARED` of one template.

    Adding a text anywhere never turns a copy into an original, which a quota relies on.
    """
    copies: set[int] = set()
    for band in range(BANDS):
        keys = list(map(itemgetter(slice(band, None, BANDS)), sketches))
        if len(set(keys)) == len(keys):
            continue
        buckets: dict[bytes, list[bytes]] = {key: [] for key, count in Counter(keys).items() if count > 1}
        for place in compress(range(len(keys)), map(buckets.__contains__, keys)):
            own, earlier = sketches[place], buckets[keys[place]]
            if place not in copies and (
                len(earlier) >= MOST_COMPARED or any(is_near_duplicate(other, own) for other in earlier)
            ):
                copies.add(place)
            earlier.append(own)
    return copies
