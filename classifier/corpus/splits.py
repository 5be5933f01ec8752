"""Divide a corpus into training and test pages, with no registered domain and no text on both sides."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from math import ceil
from typing import NamedTuple

from classifier.corpus.duplicates import similar_pairs, sketch
from classifier.document import Document
from classifier.domains import registered_domain

FEWEST_SITES = 3  # of a label, for it to be both learnt and tested by site

_HOST = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*://)?(?:[^/?#@\s]*@)?(\[[^\]]*\]|[^/?#:\s]*)")
ALIKE = 0.5  # lower than for leaving a page out: keeping two pages together costs nothing


def split_of(host: str) -> str:
    """80% train, 10% dev and 10% test. It depends on the registered domain alone, so it is the same in every run."""
    digest = blake2b(f"0 {registered_domain(host)}".encode(), digest_size=7).digest()
    return {8: "dev", 9: "test"}.get(int.from_bytes(digest) % 10, "train")


def host_of(url: str) -> str:
    """Of a URL as a table may have it, with or without a scheme."""
    found = _HOST.match(url.lower())
    return found[1].rstrip(".") if found else ""


def name_hash(name: str | bytes) -> int:
    """Models store these for the sites that they were trained on."""
    data = name if isinstance(name, bytes) else name.encode(errors="surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=8).digest(), "little")


class Identity(NamedTuple):
    site: int  # a hash of the registered domain. A page with no URL is a site of its own, along with its copies.
    sketch: bytes


def identity_of(document: Document) -> Identity:
    host, text = host_of(document.url), sketch(document.text)
    return Identity(name_hash(registered_domain(host) if host else text), text)


class Groups:
    """Which pages stay together: those of a site, copies of a text, and whatever a chain of the two joins."""

    def __init__(self, identities: Sequence[Identity], labels: Sequence[int]) -> None:
        self._labels, size = labels, len(labels)
        copies = _joined(range(size), similar_pairs([one.sketch for one in identities], ALIKE))
        firsts: dict[int, int] = {}
        pairs = ((firsts.setdefault(one.site, page), page) for page, one in enumerate(identities))
        self.site_of = _joined(copies, pairs)  # a site with its mirrors
        sites = Counter(label for label, _ in set(zip(labels, self.site_of, strict=True)))
        self._group_of = [
            site if sites[label] >= FEWEST_SITES else size + text
            for label, site, text in zip(labels, self.site_of, copies, strict=True)
        ]
        parts = Counter(label for label, _ in set(zip(labels, self._group_of, strict=True)))
        # The labels of so few sites that those are divided. That flatters, and whoever shows the figures must say so.
        self.divided = sorted(label for label in sites if parts[label] > sites[label])

    def folds(self, number: int) -> list[int]:
        """Each page's fold. The groups are dealt out label after label, so that each label is spread evenly."""
        line = (group for groups in self._by_label(range(len(self._labels))) for group in groups)
        places = {group: place for place, group in enumerate(line)}
        return [places[group] % number for group in self._group_of]

    def portion(self, pages: Sequence[int], fraction: float) -> list[int]:
        """Those of `pages` that are in a fraction of each label's groups, which is at least one."""
        taken = {
            group
            for groups in self._by_label(pages)
            for turn, group in enumerate(groups)
            if ceil((turn + 1) * fraction) > ceil(turn * fraction)
        }
        return [page for page in pages if self._group_of[page] in taken]

    def _by_label(self, pages: Iterable[int]) -> list[list[int]]:
        """The groups that begin with each label, largest first, and then in an order that is not the corpus's."""
        sizes: Counter[int] = Counter()
        lines = defaultdict(list)
        for page in pages:
            if (group := self._group_of[page]) not in sizes:
                lines[self._labels[page]].append(group)
            sizes[group] += 1
        return [sorted(lines[label], key=lambda one: (-sizes[one], name_hash(str(one)))) for label in sorted(lines)]


def _joined(groups: Iterable[int], pairs: Iterable[tuple[int, int]]) -> list[int]:
    """Union-find: each page's group, named by its first page, once each pair is in one group too."""
    parents = list(groups)

    def root(page: int) -> int:
        while parents[page] != page:
            parents[page] = parents[parents[page]]
            page = parents[page]
        return page

    for pair in pairs:
        first, second = sorted(map(root, pair))
        parents[second] = first
    return [root(page) for page in range(len(parents))]
