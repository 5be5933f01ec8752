"""A run as its user sees it: rows, which are views of the stored visits."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from classifier.corpus.splits import split_of
from classifier.document import Document, Example
from classifier.errors import UserError, require
from classifier.state import State
from crawler.rows import CorpusRow, CreditedRow, Exchange, Row, TextRow
from crawler.sites import parse_site
from crawler.standing.evidence import Cause, labels_of, timestamp
from crawler.store.harvests import Given, HarvestReader, Stored
from crawler.store.layout import Damaged, unpack_documents, unpack_scores
from crawler.store.records import Visit

if TYPE_CHECKING:
    from crawler.standing.standings import Standings

_STATES = {state.value: state for state in State}
_WITH_ENOUGH_TEXT = (State.SCORED, State.UNSUPPORTED_LANGUAGE)
_UNLISTED = Given()
_NULLABLE = {"rank": "Int64", "http_status": "Int64", "tls_valid": "boolean", "confidence": "float64"}


class Run:
    """A run as it stood when it was opened: a crawl that goes on meanwhile changes nothing that is read."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self.store = HarvestReader(self.folder)
        self.card = self.store.card
        self.is_harvest: bool = self.store.meta["kind"] == "harvest"
        self._listable = self.card.listable
        self._attribution = self.manifest.get("attribution") or None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def __len__(self) -> int:
        return self.store.count_sites()

    def __getitem__(self, site: str) -> Row:
        if visits := self._history(site):
            return self.row(visits[-1])
        raise KeyError(site)

    def close(self) -> None:
        self.store.close()

    @property
    def manifest(self) -> dict[str, Any]:
        """A harvest's sources with their checksums, seed, label map, quota and attribution."""
        return self.store.manifest

    def rows(self, threshold: float | None = None) -> Iterator[Row]:
        """Each site's latest visit, in the order of listing."""
        if self.is_harvest:
            return (Row(**self._fields(visit, given, threshold)) for visit, given in self.store.latest_given())
        return self.rows_of(self.store.latest(), threshold)

    def rows_of(self, visits: Iterable[Visit], threshold: float | None = None) -> Iterator[Row]:
        return (self.row(visit, threshold) for visit in visits)

    def row(self, visit: Visit, threshold: float | None = None) -> Row:
        return Row(**self._fields(visit, self.store.given(visit.target) if self.is_harvest else _UNLISTED, threshold))

    def history(self, site: str, threshold: float | None = None) -> list[Row]:
        """Every visit to a site, oldest first. The site may be typed in any form that a list could have."""
        return list(self.rows_of(self._history(site), threshold))

    def documents(self, site: str) -> list[Document]:
        """The pages of the site's latest visit that had enough text, or else any text."""
        visits = self._history(site)[::-1]
        visits.sort(key=lambda visit: visit.state not in _WITH_ENOUGH_TEXT)
        return next(filter(None, (self.store.documents(visit.text) for visit in visits)), [])

    def corpus(self, threshold: float | None = None) -> Iterator[CorpusRow]:
        """Every visited site of a harvest, usable or not, with its text."""
        return (CorpusRow(**self._corpus_fields(*found, threshold)) for found in self.store.latest_in_full())

    def exported_kind(self, text: bool) -> type[Row]:
        return CreditedRow if self.is_harvest else TextRow if text else Row

    def exported_row(self, visit: Visit, given: Given, stored: Stored, threshold: float | None, text: bool) -> Row:
        """Of that kind."""
        if self.is_harvest:
            fields = self._corpus_fields(visit, given, stored, threshold)
            return CreditedRow(**fields, original_labels=fields["given_labels"], attribution=self._attribution)
        fields = self._fields(visit, given, threshold)
        return TextRow(**fields, text=self._text(visit, stored)) if text else Row(**fields)

    def exported_rows(
        self, threshold: float | None, text: bool, is_wanted: Callable[[Visit], bool] = lambda visit: True
    ) -> Iterator[Row]:
        """`is_wanted` selects among a harvest's sites."""
        if self.exported_kind(text) is Row:  # no text need be read
            return self.rows(threshold)
        found = self.store.latest_in_full()
        return (self.exported_row(*each, threshold, text) for each in found if is_wanted(each[0]))

    def to_pandas(self, threshold: float | None = None, *, text: bool = False) -> Any:
        """The rows that `export` writes as a data frame, with a column `score_LABEL` for each label as well."""
        pandas = require("pandas", "pandas")
        rows = [row.to_dict() for row in self.exported_rows(threshold, text)]
        frame = pandas.DataFrame(rows, columns=self.exported_kind(text).__struct_fields__).astype(_NULLABLE)
        frame["fetched_at"] = pandas.to_datetime(frame["fetched_at"], utc=True)
        scores = pandas.DataFrame([row["scores"] for row in rows], columns=list(self.card.labels), dtype=float)
        return frame.join(scores.add_prefix("score_"))

    def examples(
        self, keep_thin: bool = False, splits: Collection[str] = ("train", "dev", "test")
    ) -> Iterator[Example]:
        """The usable sites of a harvest, ready for `classifier.train`."""
        if not self.is_harvest:
            raise UserError(f"{self.folder} is an audit, which has no labels to learn from: give a harvest's run.")
        left_out, wanted = self.store.left_out, (None, State.THIN) if keep_thin else (None,)
        for target, site, host, url, labels, text, packed in self.store.labelled_texts():
            is_wanted = labels and left_out.get(target) in wanted and split_of(host) in splits
            if is_wanted and (document := self.store.document(text, packed)):
                yield Example(document, labels, url or "", site)

    def exchanges(self) -> Iterator[Exchange]:
        """The raw responses that crawls were asked to keep, oldest first."""
        return self.store.exchanges()

    def _history(self, site: str) -> list[Visit]:
        try:
            name = parse_site(site).name
        except ValueError:
            name = site.strip()
        return self.store.history(name)

    def _text(self, visit: Visit, stored: Stored) -> str | None:
        document = self.store.document(visit.text, stored.documents)
        return document.text if document else None

    def _corpus_fields(self, visit: Visit, given: Given, stored: Stored, threshold: float | None) -> dict[str, Any]:
        fields, left_out = self._fields(visit, given, threshold), self.store.left_out.get(visit.target)
        fields.update(
            usable=left_out is None,
            left_out=left_out,
            split=split_of(visit.host),
            listed_title=given.title,
            listed_description=given.description,
            text=self._text(visit, stored),
            description=stored.description,
            main_text=(unpack_documents(stored.main_text)[0].body or None) if stored.main_text else None,
        )
        return fields

    @cached_property
    def _standings(self) -> "Standings":
        from crawler.standing.policy import usual_policy  # most rows need none of this, and it is slow to import
        from crawler.standing.standings import Standings

        return Standings(self.store, usual_policy(self.card))

    def _suspect(self, visit: Visit) -> str | None:
        if not (visit.name_label or visit.associated or visit.best in self._listable) or not self._listable:
            return None
        found = self._standings.of(visit.site)
        is_current = found.standing.cause is Cause.SUSPECT and found.standing.visit
        return found.label if is_current and visit.crawl == found.history[-1].crawl else None

    def _fields(self, visit: Visit, given: Given, threshold: float | None) -> dict[str, Any]:
        scores = unpack_scores(visit.scores) if visit.scores else ()
        try:
            labels = labels_of(visit, self.card, threshold)
            state, fetched_at = _STATES[visit.state], timestamp(visit.time)
            evidence = msgspec.json.decode(visit.evidence) if visit.evidence else []
        except (LookupError, TypeError, OverflowError, OSError, msgspec.DecodeError) as error:
            raise Damaged(f"The run {self.folder}", "a stored visit cannot be read") from error
        return {
            "site": visit.site,
            "input": visit.input or visit.site,
            "rank": visit.rank if visit.hits is None else visit.hits,
            "url": visit.url,
            "redirects": visit.redirects.split(" ") if visit.redirects else [],
            "offsite_redirect": bool(visit.offsite),
            "ip": visit.ip,
            "tls_valid": None if visit.tls_valid is None else bool(visit.tls_valid),
            "language": visit.language,
            "state": state,
            "reason": visit.reason,
            "http_status": visit.http_status,
            "title": visit.title,
            "fetched_at": fetched_at,
            "label": labels[0] if labels else None,
            "labels": labels,
            "self_label": visit.self_label,
            "confidence": max(scores) if scores else None,
            "scores": dict(zip(self.card.labels, scores, strict=False)),
            "evidence": evidence,
            "model": self.card.id,
            "found_on": visit.origin,
            "category": given.category,
            "given_label": given.label,
            "given_labels": list(given.labels),
            "suspect": None if labels else self._suspect(visit),
        }
