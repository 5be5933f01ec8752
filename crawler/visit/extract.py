"""What a harvest takes from a site's pages besides their text."""

from classifier.corpus.duplicates import sketch
from classifier.document import Document, joined
from classifier.domains import bare
from classifier.page.main_text import main_text
from classifier.state import State
from crawler.store.corpus import Extract
from crawler.store.layout import pack_documents
from crawler.store.records import VisitRecord
from crawler.visit.landing import Landing


def extract_of(record: VisitRecord, host: str, read: list[Landing], with_main_text: bool) -> Extract | None:
    if not record.text or record.row.state not in (State.SCORED, State.THIN):
        return None
    pages = [landing.page for landing in read if landing.page]
    text = joined([page.document for page in pages]).text.replace(bare(host), "")
    description = next(filter(None, (page.description for page in pages)), None)
    main = pack_documents([Document("\n\n".join(filter(None, map(_main_text, read))))]) if with_main_text else None
    return Extract(record.text.hash, sketch(text), description, main)


def _main_text(landing: Landing) -> str:
    reply = landing.reply
    if not reply or landing.page is not reply.page:  # a browser made the page, and the response is only its shell
        return ""
    return main_text(reply.body, reply.header(b"content-type"), reply.header(b"content-encoding"))
