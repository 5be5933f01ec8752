"""Texts and their verdicts. A text is known by its hash, so one that has not changed is stored once."""

import sqlite3

from crawler.store.records import Verdict

ADD_TEXT = "INSERT OR IGNORE INTO texts (hash, documents, parts) VALUES (?, ?, ?)"
ADD_VERDICT = """INSERT OR IGNORE INTO verdicts (model, readable, best, confidence, scores, evidence, text)
    SELECT ?, ?, ?, ?, ?, ?, id FROM texts WHERE hash = ?"""
TEXT_ID = "(SELECT id FROM texts WHERE hash = ?)"
NO_HOME = 0  # as the first of a text's parts: none of the others is the home page


def verdict_values(key: int, model: str, verdict: Verdict) -> tuple[object, ...]:
    return model, verdict.readable, verdict.best, verdict.confidence, verdict.scores, verdict.evidence, key


def packed_text(db: sqlite3.Connection, text: int | None) -> list[bytes]:
    """A text's documents, or those of its parts, as they are stored."""
    sql = """SELECT coalesce(x.documents, part.documents) FROM texts x
        LEFT JOIN json_each(x.parts) p LEFT JOIN texts part ON part.hash = p.value WHERE x.id = ? ORDER BY p.key"""
    return [packed for (packed,) in db.execute(sql, [text]) if packed]
