"""Which pages belong together, so that no site is on both sides of a test."""

import re
from hashlib import blake2b

import numpy as np

from classifier.document import Document
from classifier.domains import bare
from classifier.model.tokens import Array

_HOST = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@\s]*@)?(\[[^\]]*\]|[^/?#:\s]*)")
_FEWEST_SITES = 3


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), "little")


def identities(document: Document) -> tuple[int, int]:
    """Hashes of a page's site and of its text. A page with no URL is a site of its own, along with its copies."""
    found = _HOST.match(document.url.lower())
    host, text = found[1].rstrip(".") if found else "", document.text
    page = _hash(f"{len(text)} {text[:500]} {text[len(text) // 2 :][:500]}")
    return _hash(bare(host)) if host else page, page


def _turns(sites: Array, texts: Array, labels: Array) -> tuple[Array, Array]:
    """Line up the sites, label after label. Returns the place of each page's site in the line, and in its label.

    A label that comes from only one or two sites could not be both learnt and tested by site, so its pages queue alone.
    """
    units = sites.copy()
    for label in np.unique(labels):
        own = labels == label
        if len(np.unique(sites[own])) < _FEWEST_SITES:
            units[own] = texts[own]
    _, first, unit_of, sizes = np.unique(units, return_index=True, return_inverse=True, return_counts=True)
    line = np.lexsort((-sizes, labels[first]))
    places = np.argsort(line)
    return places[unit_of], (places - np.searchsorted(labels[first][line], labels[first]))[unit_of]


def split(sites: Array, texts: Array, labels: Array, folds: int) -> Array:
    """Each page's fold. A site stays whole, and each label is spread evenly."""
    return _turns(sites, texts, labels)[0] % folds


def portion(sites: Array, texts: Array, labels: Array, fraction: float) -> Array:
    """Whether each page is among a fraction of each label's sites, which is at least one."""
    turns = _turns(sites, texts, labels)[1]
    return np.asarray(np.ceil((turns + 1) * fraction) > np.ceil(turns * fraction))
