"""A corpus parsed once and kept on disk, to be read again for each fold."""

from collections.abc import Iterable, Iterator
from itertools import compress

import msgspec
import numpy as np

from classifier.corpus.read import document_of
from classifier.corpus.splits import Groups, Identity, identity_of
from classifier.document import Document, Example
from classifier.errors import UserError
from classifier.model.tokens import Array
from classifier.parallel import in_order
from classifier.training.blocks import Spool
from classifier.training.counts import Targets, labels_of


def _packed(example: Example) -> tuple[tuple[str, ...], Identity, bytes]:
    document = document_of(example)
    texts = [text.encode(errors="replace") for text in (example.source, *msgspec.structs.astuple(document))]
    return labels_of(example), identity_of(document), msgspec.msgpack.encode(texts)


class Pages:
    def __init__(self, examples: Iterable[Example], workers: int | None) -> None:
        self._spool = Spool()
        self.labels: list[tuple[str, ...]] = []
        self.identities: list[Identity] = []
        for labels, identity, packed in in_order(_packed, examples, workers):
            self._spool.append([np.frombuffer(packed, np.uint8)])
            self.labels.append(labels)
            self.identities.append(identity)
        if not self.identities:
            raise UserError("The corpus has no examples.")
        self.sites = np.array([one.site for one in self.identities], np.uint64)
        sets = {labels: number for number, labels in enumerate(dict.fromkeys(self.labels))}
        self.targets = Targets(list(sets), np.array([sets[labels] for labels in self.labels]))

    def __len__(self) -> int:
        return len(self.labels)

    def groups(self) -> Groups:
        return Groups(self.identities, self.targets.first.tolist())

    def examples(self, wanted: Array) -> Iterator[Example]:
        for labels, (packed,) in compress(zip(self.labels, self._spool, strict=True), wanted):
            source, *zones = (text.decode() for text in msgspec.msgpack.decode(packed.data))
            document = Document(*zones)
            yield Example(document, labels, document.url, source)
