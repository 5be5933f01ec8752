"""What a new list changes, measured against the one that it replaces, and keeping a record of that."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from classifier.errors import UserError
from crawler.publish.builder import ListBuilder
from crawler.publish.output import Output
from crawler.store.publications import STREAM, Change, ListSummary, Publications, add_publications


class Comparison:
    """Of a finished draft with the file that is there, whoever wrote it, or with no file, the last publication."""

    def __init__(self, builder: ListBuilder, target: Output, histories: Sequence[Publications], force: bool) -> None:
        self._builder = builder
        self._draft = builder.draft
        self._target = target
        self._histories = histories
        self._key = str(target.path.resolve()) if target.is_kept and target.path else self._stream_key()
        self._digest = target.digest()
        self._last = histories[0].last(self._key)
        self._is_foreign = bool(target.present) and not (self._last and self._last.summary.digest == self._digest)
        if self._is_foreign:
            try:
                self._draft.keep_old(target.names())
            except UserError as error:
                if not force:
                    raise UserError(f"{str(error).rstrip('.')}; it was kept, and --force would replace it.") from error

    def differences(self) -> Iterator[tuple[str, Change | None]]:
        """Each added name with its entry, and each removed one with None."""
        return _differences(self._draft.entries(), self._old())

    def removal(self, name: str) -> Change:
        was = self._histories[0].last_change(self._last, name) if self._last else None
        label = was.change.label if was and was.change.listed else ""
        return Change(name, False, self._builder.why_not(name, label), label)

    def is_recorded(self, summary: ListSummary) -> bool:
        """Whether every history knows the file that is there, as the outcome of the same choices."""
        lasts = [history.last(self._key) for history in self._histories]
        wanted = (self._digest, summary.policy, summary.includes)
        return all(
            last and (last.summary.digest, last.summary.policy, last.summary.includes) == wanted for last in lasts
        )

    def record(self, summary: ListSummary) -> None:
        for history in self._histories:
            if history.is_writable:
                changes = (entry or self.removal(name) for name, entry in self.differences())
                steps = [*self._catching_up(history, summary), (summary, changes)]
                add_publications(history.path.parent, self._key, steps, self._draft.exceptions())

    def _catching_up(self, history: Publications, new: ListSummary) -> list[tuple[ListSummary, Iterable[Change]]]:
        """What brings a history that has not seen the replaced file up to it, so that the changes are that file's."""
        last = history.last(self._key)
        old_digest = self._digest if self._is_foreign else self._last and self._last.summary.digest
        if (last and last.summary.digest) == old_digest and (history is self._histories[0] or self._target.present):
            return []
        found = (Change(name, True, "") for name in self._old())
        changes = (
            self._draft.entry(name) or Change(name, True, "it was already in the file")
            if is_there
            else Change(name, False, "somebody took it out of the file")
            for name, is_there in _differences(found, history.names(last) if last else ())
        )
        count = new.count - new.added + new.removed
        summary = msgspec.structs.replace(new, count=count, added=0, removed=0, digest=self._digest, found=True)
        return [(summary, changes)] if count or last else []

    def _old(self) -> Iterable[str]:
        if self._is_foreign:
            return self._draft.old()
        return self._histories[0].names(self._last) if self._last else ()

    def _stream_key(self) -> str:
        return f"{STREAM}{self._target.format.name} {self._builder.policy}"


def _differences(new: Iterable[Change], old: Iterable[str]) -> Iterator[tuple[str, Change | None]]:
    """Both are in the order of their names."""
    old = iter(old)
    waiting = next(old, None)
    for entry in new:
        while waiting is not None and waiting < entry.name:
            yield waiting, None
            waiting = next(old, None)
        if waiting == entry.name:
            waiting = next(old, None)
        else:
            yield entry.name, entry
    while waiting is not None:
        yield waiting, None
        waiting = next(old, None)
