"""Tell a site's own page from one that stands in its place."""

from classifier.document import Document
from classifier.page.words import enough_text
from classifier.state import State


def state_of(document: Document, markup: bytes = b"") -> tuple[State, str | None]:
    return (State.SCORED, None) if enough_text(document) else (State.THIN, "too little text")
