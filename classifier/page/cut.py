"""Feed the compiled cut, and gather what it writes."""

import ctypes
import threading
from collections.abc import Callable, Iterator

import numpy as np

from classifier.kernels import kernel
from classifier.kernels.html import records
from classifier.kernels.html.records import Cursor, Element
from classifier.page import tags
from classifier.page.limits import MAX_COPIED_BYTES, MAX_TAG_BYTES, MAX_TEXT_BYTES

_GROWTH = 7  # a quote in an attribute may become "&quot;", and nothing grows more
_SLACK = 4096
_USUAL_PIECE = 1 << 16
NEVER = 1 << 60
_ELEMENT_BYTES = ctypes.sizeof(Element)
_REREAD = 4  # an unfinished tag is read again once it has grown by such a part, so that a drip costs linear time


class _State(Cursor):
    _fields_ = (("open_elements", Element * records.MAX_OPEN),)


class _Workspace(threading.local):
    """Where a thread's kernels write. Pages copy out what is theirs, so each holds no more than it has."""

    room = 0

    def reserve(self, length: int) -> None:
        """Make room for all that a piece of that length may become."""
        if length < self.room:
            return
        self.room = room = length + _USUAL_PIECE
        sizes = (room * _GROWTH + _SLACK, room * _GROWTH + _SLACK, room + _SLACK, records.MAX_BLOCKS * _ELEMENT_BYTES)
        self._arrays = [np.empty(size, dtype=np.uint8) for size in sizes]
        self.outputs = [array.data for array in self._arrays]
        self._cuts: dict[int, Callable[..., int]] = {}
        self.spans = np.empty((records.MAX_BLOCKS, 4), dtype=np.int64)
        self.find_hidden = kernel("markup", "find_hidden").bind(self.spans, np.empty(records.NAME_FILTER, np.uint8))

    def cut(self, table: tags.Roles, length: int) -> Callable[..., int]:
        self.reserve(length)
        if id(table) not in self._cuts:
            *outputs, blocks = self._arrays
            self._cuts[id(table)] = kernel("markup", "cut").bind(table, *outputs, blocks.ctypes.data)
        return self._cuts[id(table)]


_workspace = _Workspace()


class Cutter:
    """Cuts one page, whose pieces are in an encoding that extends ASCII."""

    def __init__(
        self,
        table: tags.Roles,
        *,
        site: str = "",
        is_xml: bool = False,
        links: bool = False,
        checkpoint: int = NEVER,
        max_text: int = MAX_TEXT_BYTES,
        max_tag: int = MAX_TAG_BYTES,
        max_copied: int = MAX_COPIED_BYTES,
    ) -> None:
        self._table = table
        self._state = _State(checkpoint, max_text, max_tag, max_copied, is_xml, links, tags.key(site), len(site))
        self._address = ctypes.addressof(self._state)
        self._unread = b""
        self._waiting = bytearray()
        self._blocks = bytearray()
        self._open_blocks = b""
        self.text, self.links, self.copied = bytearray(), bytearray(), bytearray()
        self.is_full = False

    @property
    def held(self) -> int:
        buffers = (self.text, self.links, self.copied, self._blocks, self._unread, self._waiting)
        return sum(map(len, buffers)) + ctypes.sizeof(_State)

    @property
    def own_bytes(self) -> int:
        """How much text there is outside links to other sites."""
        return int(len(self.text) - self._state.tag_bytes - self._state.offsite_bytes)

    def feed(self, piece: bytes, is_last: bool = False) -> Iterator[None]:
        """Cut a piece, and pause whenever the text reaches the checkpoint, which then doubles."""
        state = self._state
        if self._unread:
            if (len(self._waiting) + len(piece)) * _REREAD < len(self._unread) - _SLACK and not is_last:
                self._waiting += piece
                return
            piece, self._waiting = b"".join((self._unread, self._waiting, piece)), bytearray()
        while not self.is_full:
            status = self._cut(piece, is_last)
            piece = self._unread = piece[state.unread_start : state.unread_end]
            if status == records.NEEDS_MORE:
                return
            if status == records.AT_LIMIT:
                self.is_full, self._unread = True, b""
            else:
                state.checkpoint *= 2
                yield

    def feed_all(self, piece: bytes, is_last: bool = False) -> None:
        for _ in self.feed(piece, is_last):
            pass

    def _cut(self, piece: bytes, is_last: bool) -> int:
        state, cut = self._state, _workspace.cut(self._table, len(piece))
        text, links, copied, blocks = _workspace.outputs
        state.text_before = before = max(0, len(self.text) - records.LOOK_BACK)
        state.text = count = len(self.text) - before
        text[:count] = self.text[before:]
        status = cut(self._address, piece, len(piece), is_last)
        self.text[before:] = text[: state.text]
        if state.links:
            self.links += links[: state.links]
            state.links_before = len(self.links)
        if state.copied:
            self.copied += copied[: state.copied]
            state.copied_before = len(self.copied)
        if state.offsite:
            ended = state.blocks * _ELEMENT_BYTES
            self._blocks += blocks[:ended]
            self._open_blocks = bytes(blocks[ended : ended + state.open_blocks * _ELEMENT_BYTES])
            state.blocks_before += state.blocks
        return status

    def spans(self, sheets: bytes) -> list[list[int]]:
        """Where the hidden blocks and the runs of links to other sites start and end, in the text and in the links."""
        if not self._state.offsite:
            return []
        blocks = self._blocks + self._open_blocks
        address, count = ctypes.addressof(ctypes.c_char.from_buffer(blocks)), len(blocks) // _ELEMENT_BYTES
        _workspace.reserve(0)
        found = _workspace.find_hidden(address, count, sheets, len(sheets))
        return _workspace.spans[:found].tolist() if found else []
