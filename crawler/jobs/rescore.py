"""Judge a run again, by another model, from the text that it stored."""

import sqlite3
from collections.abc import Callable, Iterator
from itertools import chain, starmap
from os import PathLike
from pathlib import Path

from msgspec.structs import astuple

from classifier.errors import UserError
from classifier.model.card import Card
from classifier.model.file import read_model_file
from classifier.parallel import in_order
from crawler.store import claim
from crawler.store.layout import is_run, unpack_documents
from crawler.store.run import Run
from crawler.terminal import plural

BATCH = 200
Texts = list[tuple[int, bytes]]


def rescore(run: str | PathLike[str], model: str | PathLike[str]) -> int:
    """Make `model` the run's model, and return how many texts it had to score."""
    folder = Path(run)
    Run(folder).close()
    card, data = read_model_file(Path(model))
    with claim.claimed(folder):
        return _rescore(folder, card, data)


def prepare(folder: Path, kind: str, model: Path | None, notify: Callable[[str], None]) -> None:
    """Make a claimed run ready for a crawl. If it has another model, every verdict is replaced first."""
    if not is_run(folder):
        claim.create(folder, kind, *read_model_file(model or Path("builtin")))
        return
    with Run(folder) as run:
        current = run.card.id
        if run.meta["kind"] != kind:
            raise UserError(f"{folder} was made by `{run.meta['kind']}`, not `{kind}`: give another --run.")
    if model is None:
        if not current.startswith("builtin"):
            notify(f"Going on with the run's model, {current}.")
        return
    card, data = read_model_file(model)
    if card.id == current:  # every text has its verdict, so a nightly --model need not search them
        with claim.connected(folder) as db:
            claim.adopt(db, folder, card, data)
    else:
        count = _rescore(folder, card, data)
        notify(f"The run's model was {current}. Rescored {plural(count, 'stored page')} with {card.id}.")


def _rescore(folder: Path, card: Card, data: bytes) -> int:
    """The run changes models in one step at the end, so it never shows verdicts of two."""
    count = 0
    with claim.connected(folder) as db:
        for rows in _verdicts(data, _unscored(db, card.id)):
            db.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            db.commit()
            count += len(rows)
        claim.adopt(db, folder, card, data)
    return count


def _verdicts(data: bytes, batches: Iterator[Texts]) -> Iterator[list[tuple[object, ...]]]:
    if not (first := next(batches, None)):
        return  # a crawl's coordinator then never loads the scorer
    from classifier.model.scorer import Scorers
    from classifier.model.weights import Model
    from crawler.visit.scoring import score, stored

    model = Model.from_bytes(data)
    own = Scorers(model)

    def row(text: int, packed: bytes) -> tuple[object, ...]:
        return text, model.card.id, *astuple(stored(score(own.scorer, unpack_documents(packed))))

    yield from in_order(lambda texts: list(starmap(row, texts)), chain([first], batches))


def _unscored(db: sqlite3.Connection, model: str) -> Iterator[Texts]:
    sql = """SELECT id, documents FROM texts WHERE id > ?
        AND NOT EXISTS (SELECT 1 FROM verdicts WHERE text = texts.id AND model = ?) ORDER BY id LIMIT ?"""
    last = 0
    while texts := db.execute(sql, [last, model, BATCH]).fetchall():
        last = texts[-1][0]
        yield texts
