"""What `classify` is given: whatever a corpus can be, and runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from classifier.classify import Parsed, unreadable
from classifier.corpus.read import read_corpus
from classifier.document import Document, Example, joined
from classifier.errors import UserError
from classifier.page import Page
from classifier.state import State
from crawler.store.layout import is_run, unpack_documents
from crawler.store.run import Run

_STORED = """SELECT t.site, v.url, x.documents, v.state, v.reason, v.title,
        coalesce(v.language, ''), v.self_label
    FROM targets t CROSS JOIN visits v ON v.id = t.visit LEFT JOIN texts x ON x.id = v.text
    WHERE t.kind = 0 ORDER BY t.id"""


def read_inputs(names: Sequence[str], errors: list[UserError]) -> Iterator[Example | Parsed]:
    """An input that fails becomes a row and an entry in `errors`, unless there is nothing else to lose."""
    begun = len(names) > 1
    for name in names:
        try:
            for item in _stored(Path(name)) if is_run(Path(name)) else read_corpus(name, labelled=False):
                begun = True
                yield item
        except UserError as error:
            if not begun:
                raise
            errors.append(error)
            yield unreadable(name, error)
    if not begun:
        raise UserError(f"There is nothing to classify in {names[0]}.")


def _stored(folder: Path) -> Iterator[Parsed]:
    with Run(folder) as run:
        for site, url, packed, state, *facts in run.query(_STORED):
            document = joined(unpack_documents(packed)) if packed else Document(url=url or "")
            yield Parsed(site, Page(document, State(state), *facts))
