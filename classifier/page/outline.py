"""The cut's text as a tree, and the tree as a document."""

from classifier.document import Document
from classifier.page.cut import Cutter
from classifier.page.encoding import encoding_and_text, whole_characters
from classifier.page.head import metas_of
from classifier.page.hidden import visible_parts
from classifier.page.limits import MAX_PHRASE, MAX_TITLE
from classifier.page.tree import tree_of
from classifier.page.words import one_line, visible


class Outline:
    """A page's visible text, and the few elements that the cut keeps. They do not nest, so any shape is quick."""

    def __init__(self, cutter: Cutter, content_type: str, url: str, sheets: bytearray, is_whole: bool = True) -> None:
        text, self.links = visible_parts(cutter, sheets)
        if cutter.is_full or not is_whole:
            text = whole_characters(text)
        self.encoding, markup = encoding_and_text(text, content_type, url)
        self.tree = tree = tree_of(markup)
        self.metas = metas = metas_of(tree)
        titles = tree.tags("title")
        title = one_line(titles[0].text(), MAX_TITLE) if titles else ""
        for node in titles:  # a misplaced title is still no part of the body
            node.decompose()
        body = tree.body
        self.document = Document(
            body=visible(body.text()) if body else "",
            title=title,
            meta=visible("\n".join(dict.fromkeys(metas["description"] + metas["keywords"]))),
            headings=visible("\n".join([node.text()[:MAX_PHRASE].strip() for node in tree.tags("h1")])),
            url=url,
        )
