"""What `classify` is given: whatever a corpus can be, and runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from classifier.classify import Parsed, unreadable
from classifier.corpus.read import read_corpus
from classifier.document import Document, Example, joined
from classifier.errors import UserError
from classifier.page import Page
from classifier.state import State
from crawler.standing.run import Run
from crawler.store.layout import is_run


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
        for visit in run.store.latest():
            documents = run.store.documents(visit.text)
            document = joined(documents) if documents else Document(url=visit.url or "")
            # Whether a page can be read is for the model at hand to say, and not the run's.
            state, reason = State(visit.state), visit.reason
            if state is State.UNSUPPORTED_LANGUAGE:
                state, reason = State.SCORED, None
            facts = visit.title, visit.language or "", visit.self_label
            yield Parsed(visit.site, Page(document, state, reason, *facts, is_third_party=visit.words == 0))
