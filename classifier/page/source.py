"""A page's source, kept only until its body proves to have text."""

from classifier.page import tags
from classifier.page.cut import Cutter
from classifier.page.limits import MAX_EMBEDDED_BYTES, MAX_TEXT_BYTES

_START_BYTES = 1 << 16
_UNCUT_BYTES = 2 << 16  # few ordinary pages say nothing for so long, so few are cut twice


class Source:
    def __init__(self, site: str) -> None:
        self._site = site
        self._pieces: list[bytes] = []
        self._size = 0
        self._start = b""
        self._cutter: Cutter | None = None

    @property
    def held(self) -> int:
        return len(self._start) + self._cutter.held if self._cutter else self._size

    def add(self, piece: bytes) -> None:
        if self._cutter:
            self._cutter.feed_all(piece)
        else:
            self._pieces.append(piece)
            self._size += len(piece)
            if self._size > _UNCUT_BYTES:
                self._begin_cut()

    def start(self) -> bytes:
        return self._start or b"".join(self._pieces)[:_START_BYTES]

    def cut(self) -> Cutter:
        """The whole source, cut for what a thin page has besides its body. A tag that closes itself is believed."""
        cutter = self._cutter or self._begin_cut()
        cutter.feed_all(b"", is_last=True)
        return cutter

    def _begin_cut(self) -> Cutter:
        self._start, self._cutter = (
            self.start(),
            Cutter(
                tags.EMBEDDED, site=self._site, is_xml=True, max_text=MAX_TEXT_BYTES // 2, max_copied=MAX_EMBEDDED_BYTES
            ),
        )
        for piece in self._pieces:
            self._cutter.feed_all(piece)
        self._pieces.clear()
        return self._cutter
