"""Tell a filter's block page by how it arrives: as one text, from one address, for many sites.

That also describes a family of mirrors, and sites that redirect to one. So the page must have no label that can be
listed, and be either a notice, or what took the place of quite different sites at addresses of their own.
"""

import re

from classifier.document import joined
from classifier.model.card import Card
from classifier.state import State
from crawler.store.blockpages import SharedPage
from crawler.store.layout import unpack_documents, unpack_scores

SITES = 3
_BLOCKING = re.compile(r"\b(?:blocked|filter(?:ed|ing)|restricted|not (?:allowed|permitted)|gesperrt|bloqu\w+)\b", re.I)


def is_block_page(page: SharedPage, card: Card) -> bool:
    labels = card.labels_of(unpack_scores(page.scores), page.state, page.words) if page.scores else []
    if page.hosts < SITES or set(labels) & set(card.listable):
        return False
    if page.state == State.SCORED:
        return page.changed_topic >= SITES and not page.offsite
    opening = joined(unpack_documents(page.documents)).text[:300] if page.documents else ""
    return (page.moved >= SITES and not page.offsite) or bool(_BLOCKING.search(opening))
