"""Whatever a caller offers as a corpus, as one stream of examples."""

from collections.abc import Collection, Iterable, Iterator
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from msgspec.structs import replace

from classifier.corpus.read import read_corpus
from classifier.document import Example
from classifier.errors import UserError

TEST = "test"


@runtime_checkable
class Harvest(Protocol):
    """Such as a `crawler.Run`. If it has a `manifest` with an attribution, the model carries that on."""

    def examples(self, keep_thin: bool, splits: Collection[str]) -> Iterable[Example]: ...


Corpus = str | PathLike[str] | Harvest | Iterable["Example | Corpus"]


class Corpora:
    """Iterate over it once. It notes the names and the attributions of what it has read."""

    def __init__(self, corpus: Corpus, keep_thin: bool = False) -> None:
        self.names: list[str] = []
        self.attribution: list[str] = []
        self.test_pages = 0  # that `for_training` left out
        self._corpus, self._keep_thin = corpus, keep_thin

    def __iter__(self) -> Iterator[Example]:
        return self._examples(self._corpus)

    def for_training(self) -> Iterator[Example]:
        for example in self:
            if example.split == TEST:
                self.test_pages += 1
            else:
                yield example

    @property
    def about(self) -> dict[str, Any]:
        """What a model records of its corpora."""
        credits = list(dict.fromkeys(self.attribution))
        return {"corpora": self.names, "attribution": credits, "test_pages": self.test_pages}

    def _examples(self, corpus: Any) -> Iterator[Example]:
        if isinstance(corpus, Example):
            yield corpus
        elif isinstance(corpus, str | PathLike):
            self._note(corpus)
            yield from read_corpus(corpus)
        elif isinstance(corpus, Harvest):
            self._note(getattr(corpus, "folder", type(corpus).__name__))
            credit = getattr(corpus, "manifest", {}).get("attribution") or []
            self.attribution += [credit] if isinstance(credit, str) else credit
            for split, splits in (("train", ("train", "dev")), (TEST, (TEST,))):
                for example in corpus.examples(self._keep_thin, splits):
                    yield replace(example, split=split, site=example.source)
        elif isinstance(corpus, Iterable):
            for part in corpus:
                yield from self._examples(part)
        else:
            raise UserError(f"A corpus is a path, a harvest's run or an iterable of Example, not {corpus!r:.60}.")

    def _note(self, path: str | PathLike[str]) -> None:
        """Only the last part of a path, because models are passed on."""
        self.names.append(Path(fspath(path)).resolve().name.encode(errors="replace").decode())
