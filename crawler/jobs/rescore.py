"""Judge a run again, by another model, from the text that it stored."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from os import PathLike
from pathlib import Path

from classifier.errors import UserError
from classifier.model.card import Card
from classifier.model.file import read_model_file
from classifier.parallel import in_order
from crawler.store import models
from crawler.store.connections import claimed, read_meta, writing
from crawler.store.layout import is_run, unpack_documents
from crawler.store.reader import Reader
from crawler.store.records import Verdict
from crawler.terminal import plural

BUILTIN = "builtin"


def rescore(run: str | PathLike[str], model: str | PathLike[str]) -> int:
    """Make `model` the run's model, and return how many texts it had to score."""
    folder = Path(run)
    with closing(Reader(folder)):
        card, data = read_model_file(Path(model))
    with claimed(folder):
        return _rescore(folder, card, data)


def prepare(folder: Path, notify: Callable[[str], None], *, kind: str, model: tuple[Card, bytes] | Path | None) -> None:
    """Make a claimed run ready for a crawl. If it gets another model, every verdict is replaced first."""
    if not is_run(folder):
        models.create(folder, kind, *_read(model))
        return
    with writing(folder) as db:
        meta, current = read_meta(db, folder)
    if meta["kind"] != kind:
        raise UserError(f"{folder} was made by `{meta['kind']}`, not `{kind}`: give another --run.")
    if model is None and not current.id.startswith(f"{BUILTIN}-"):
        notify(f"Going on with the run's model, {current.id}.")
        return
    card, data = _read(model)
    if card.id == current.id:  # every text has its verdict, so a nightly crawl need not search them
        with writing(folder) as db:
            models.adopt(db, folder, card, data)
        return
    count = _rescore(folder, card, data)
    change = f"The run's model was {current.id}" + ", an earlier built-in model" * (model is None)
    notify(f"{change}. Rescored {plural(count, 'stored page')} with {card.id}.")


def _read(model: tuple[Card, bytes] | Path | None) -> tuple[Card, bytes]:
    return model if isinstance(model, tuple) else read_model_file(model or BUILTIN)


def _rescore(folder: Path, card: Card, data: bytes) -> int:
    """The run changes models in one step at the end, so it never shows verdicts of two."""
    count = 0
    with writing(folder) as db:
        for verdicts in _verdicts(data, models.unscored(db, card.id)):
            models.add_verdicts(db, card.id, verdicts)
            count += len(verdicts)
        models.adopt(db, folder, card, data)
    return count


def _verdicts(data: bytes, batches: Iterator[models.Unscored]) -> Iterator[list[tuple[int, Verdict]]]:
    if not (first := next(batches, None)):
        return  # a crawl's coordinator then never loads the scorer
    from classifier.model.scorer import Scorers
    from classifier.model.weights import Model
    from crawler.visit.scoring import Scoring, stored

    own = Scorers(Model.from_bytes(data))

    def scored(texts: models.Unscored) -> list[tuple[int, Verdict]]:
        sites = ((key, [*chain(*map(unpack_documents, packed))], has_home) for key, packed, has_home in texts)
        return [(key, stored(Scoring(own.scorer).verdict(pages, has_home))) for key, pages, has_home in sites]

    yield from in_order(scored, chain([first], batches))
