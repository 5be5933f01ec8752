"""Read a run, finished or in progress."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec

from classifier.document import Document, Example, joined
from classifier.errors import UserError
from classifier.model.card import Card
from classifier.state import UNREADABLE, State
from crawler.rows import CorpusRow, Exchange, Row
from crawler.sites import parse_site
from crawler.store import corpus
from crawler.store.layout import DATABASE, check_format, is_run, unpack_documents, unpack_scores

# A visit `v` with its verdict `d` by the run's model.
VERDICT = "LEFT JOIN verdicts d ON d.text = v.text AND d.model = :model"
SHOWN_STATE = "iif(v.state = 'scored' AND NOT d.readable, 'unsupported_language', v.state)"
_ROW = f"""t.site, coalesce(t.input, t.site), coalesce(t.hits, t.rank), t.origin, v.url, v.redirects, v.offsite, v.ip,
    v.tls_valid, v.language, {SHOWN_STATE}, v.reason, v.http_status, v.title, v.time, v.self_label, d.scores,
    d.evidence, (SELECT json_group_array(json_array(category, label, title, description)) FROM
        (SELECT * FROM listings WHERE target = t.id ORDER BY label = '', category, label))"""
_STATES = {state.value: state for state in State}


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class Run:
    """A run as it stood when it was opened: a crawl that goes on meanwhile changes nothing that is read."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        if not is_run(self.folder):
            raise UserError(f"There is no run at {self.folder}.")
        file = (self.folder / DATABASE).resolve()
        # SQLite reads a file in WAL mode through two others, which it cannot make in a read-only folder.
        frozen = not os.access(file.parent, os.W_OK) and not file.with_name(f"{DATABASE}-wal").exists()
        uri = f"{file.as_uri()}?immutable={frozen:d}"
        self.db = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        try:
            check_format(self.db, self.folder)
            self.db.execute("BEGIN")
            self.meta = {key: msgspec.json.decode(value) for key, value in self.db.execute("SELECT * FROM meta")}
            (card,) = self.db.execute("SELECT card FROM models WHERE id = ?", [self.meta["model"]]).fetchone()
        except BaseException:
            self.close()
            raise
        self.card = msgspec.json.decode(card, type=Card)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def __len__(self) -> int:
        return int(self.query("SELECT count(*) FROM targets WHERE kind = 0 AND visit IS NOT NULL").fetchone()[0])

    def close(self) -> None:
        self.db.close()

    @property
    def is_harvest(self) -> bool:
        return bool(self.meta["kind"] == "harvest")

    @property
    def manifest(self) -> dict[str, Any]:
        """A harvest's sources with their checksums, seed, label map, quota and attribution."""
        return dict(self.meta.get("harvest", {}))

    def query(self, sql: str, **parameters: object) -> sqlite3.Cursor:
        """Run SQL against the tables of schema.sql. `:model` is the id of the run's model."""
        return self.db.execute(sql, {"model": self.card.id, **parameters})

    def rows(self, threshold: float | None = None) -> Iterator[Row]:
        """Each site's latest visit, in the order of listing."""
        return self.select("1", threshold)

    def select(self, where: str, threshold: float | None = None, **parameters: object) -> Iterator[Row]:
        """The rows that meet an SQL condition on `t` (targets), `v` (visits) and `d` (verdicts)."""
        sql = f"SELECT {_ROW} FROM targets t CROSS JOIN visits v ON v.id = t.visit {VERDICT} WHERE t.kind = 0"
        for values in self.query(f"{sql} AND {where} ORDER BY t.id", **parameters):
            yield Row(**self._fields(values, threshold)[0])

    def history(self, site: str, threshold: float | None = None) -> list[Row]:
        """Every visit to a site, oldest first. The site may be typed in any form that a list could have."""
        try:
            name = parse_site(site).name
        except ValueError:
            name = site.strip()
        sql = f"SELECT {_ROW} FROM targets t JOIN visits v ON v.target = t.id {VERDICT} WHERE t.site = :site"
        found = self.query(f"{sql} AND t.kind = 0 ORDER BY v.id", site=name)
        return [Row(**self._fields(values, threshold)[0]) for values in found]

    def __getitem__(self, site: str) -> Row:
        if visits := self.history(site):
            return visits[-1]
        raise KeyError(site)

    def documents(self, site: str) -> list[Document]:
        """The pages of the site's latest visit that had enough text, or else any text."""
        sql = """SELECT documents FROM targets t JOIN visits v ON v.target = t.id JOIN texts x ON x.id = v.text
            WHERE t.site = :site AND t.kind = 0 ORDER BY v.state = 'scored' DESC, v.id DESC LIMIT 1"""
        found = self.query(sql, site=site).fetchone()
        return unpack_documents(found[0]) if found else []

    def corpus(self, threshold: float | None = None) -> Iterator[CorpusRow]:
        """Every visited site of a harvest, usable or not, with its text."""
        sql = f"""WITH {corpus.members(self.manifest)} SELECT {_ROW}, t.host, m.left_out, x.documents
            FROM members m CROSS JOIN targets t ON t.id = m.id CROSS JOIN visits v ON v.id = t.visit {VERDICT}
            LEFT JOIN texts x ON x.id = v.text ORDER BY m.id"""
        for *values, host, left_out, packed in self.query(sql):
            fields, (title, description) = self._fields(values, threshold)
            yield CorpusRow(
                **fields,
                usable=left_out is None,
                left_out=left_out,
                split=corpus.split_of(host),
                listed_title=title or None,
                listed_description=description or None,
                text=joined(unpack_documents(packed)).text if packed else None,
            )

    def examples(self, keep_thin: bool = False) -> Iterator[Example]:
        """The usable sites of a harvest, ready for `classifier.train`."""
        if not self.is_harvest:
            raise UserError(f"{self.folder} is an audit, which has no labels to learn from: give a harvest's run.")
        sql = f"""WITH {corpus.members(self.manifest)} SELECT t.site, v.url, x.documents,
                (SELECT json_group_array(DISTINCT label) FROM listings WHERE target = t.id AND label != '') AS labels
            FROM members m CROSS JOIN targets t ON t.id = m.id CROSS JOIN visits v ON v.id = t.visit
            JOIN texts x ON x.id = v.text
            WHERE m.left_out IS NULL OR (:thin AND m.left_out = 'thin' AND labels != '[]') ORDER BY m.id"""
        for site, url, packed, labels in self.query(sql, thin=keep_thin):
            yield Example(joined(unpack_documents(packed)), tuple(sorted(msgspec.json.decode(labels))), url, site)

    def exchanges(self) -> Iterator[Exchange]:
        """The raw responses that crawls were asked to keep, oldest first."""
        for (packed,) in self.query("SELECT exchanges FROM responses ORDER BY visit"):
            yield from msgspec.msgpack.decode(packed, type=list[Exchange])

    def _fields(self, values: Sequence[Any], threshold: float | None) -> tuple[dict[str, Any], Sequence[str]]:
        """A row's fields, and the editor's title and description."""
        (site, entry, rank, origin, url, redirects, offsite, ip, tls_valid, language, state, reason, status, title,
         seconds, self_label, packed, evidence, listed) = values  # fmt: skip
        scores = unpack_scores(packed) if packed else ()
        labels = self.card.decide(scores, threshold) if scores and state == "scored" else []
        listings = msgspec.json.decode(listed)
        category, given_label, *notes = listings[0] if listings else ("", "", "", "")
        fields = {
            "site": site,
            "input": entry,
            "rank": rank,
            "url": url,
            "redirects": redirects.split(" ") if redirects else [],
            "offsite_redirect": bool(offsite),
            "ip": ip,
            "tls_valid": None if tls_valid is None else bool(tls_valid),
            "language": language,
            "state": _STATES[state],
            "reason": UNREADABLE if state == "unsupported_language" else reason,
            "http_status": status,
            "title": title,
            "fetched_at": timestamp(seconds),
            "label": labels[0] if labels else None,
            "labels": labels,
            "self_label": self_label,
            "confidence": max(scores) if scores else None,
            "scores": dict(zip(self.card.labels, scores, strict=False)),
            "evidence": msgspec.json.decode(evidence) if evidence else [],
            "model": self.card.id,
            "found_on": origin,
            "category": category or None,
            "given_label": given_label or None,
            "given_labels": sorted({listing[1] for listing in listings if listing[1]}),
        }
        return fields, notes
