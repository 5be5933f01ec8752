"""A corpus parsed once and kept on disk, to be read again for each fold."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from classifier.corpus.read import document_of, page_of
from classifier.corpus.splits import Groups, Identity, host_of, identity_of, name_hash
from classifier.document import Example
from classifier.domains import bare
from classifier.errors import UserError
from classifier.model.tokens import Array
from classifier.page import Page
from classifier.parallel import in_order
from classifier.training.blocks import Spool
from classifier.training.counts import Targets, labels_of


class Entry(NamedTuple):
    page: Page
    labels: tuple[str, ...]
    source: str
    address: str  # as a correction must name it


def keep(spool: Spool, pickled: bytes) -> None:
    spool.append([np.frombuffer(pickled, np.uint8)])


def kept(spool: Spool, number: int) -> Any:
    """The spool is this process's own nameless file, so its pickles can be trusted."""
    return pickle.loads(spool[number][0].data)


def _parsed(whole: bool, example: Example) -> tuple[tuple[str, ...], Identity, int, str, bytes]:
    page, labels = page_of(example) if whole else Page(document_of(example)), labels_of(example)
    url = page.document.url
    entry = Entry(page, labels, example.source or url, example.site or url)
    return labels, identity_of(page.document), name_hash(bare(host_of(url))), example.split, pickle.dumps(entry)


class Pages:
    """With `whole`, each page's state and title are read too, and not only its text."""

    def __init__(self, examples: Iterable[Example], workers: int | None, whole: bool = False) -> None:
        self._spool, facts = Spool(), []
        for *known, pickled in in_order(partial(_parsed, whole), examples, workers):
            keep(self._spool, pickled)
            facts.append(known)
        if not facts:
            raise UserError("The corpus has no examples.")
        self.labels, self.identities, hosts, self.splits = zip(*facts, strict=True)
        self.hosts = np.array(hosts, np.uint64)
        sets = {labels: number for number, labels in enumerate(dict.fromkeys(self.labels))}
        self.targets = Targets(list(sets), np.array([sets[labels] for labels in self.labels]))
        self.groups = Groups(self.identities, self.targets.first.tolist())

    def __len__(self) -> int:
        return len(self.labels)

    def entries(self, wanted: Array) -> Iterator[Entry]:
        return (kept(self._spool, number) for number in np.flatnonzero(wanted).tolist())

    def examples(self, wanted: Array) -> Iterator[Example]:
        return (Example(one.page.document, one.labels, source=one.source) for one in self.entries(wanted))
