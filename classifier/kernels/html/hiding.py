"""Which parts of a page are not the site's own words, judged from its blocks.

Blocks are in the order of their ends. So read backwards, the blocks in a block follow it, and their first leaves are
no earlier than its own.
"""

# mypy: disable-error-code="assignment, no-any-return, return-value"

from typing import Any

from classifier.kernels.html.records import COLLAPSIBLE, FAMILIAR, HIDDEN, IN_HIDDEN, LEAF, NAME_FILTER
from classifier.kernels.html.syntax import Bytes, Record, rare_step, step

_LINKS_IN_A_RUN = 6
_GAP = 40  # bytes of text between the links of a run
_FAMILIAR_PLACES = 2
_NONE = 1 << 31


@step
def _is_visible_link(block: Record) -> bool:
    return block.flags & (LEAF | IN_HIDDEN) == LEAF and block.host != 0


@rare_step
def mark_blocks(blocks: Any, places: Bytes) -> None:
    """A host that the page links to openly, in several places, is its other name or a partner: a familiar one."""
    hidden_from = _NONE
    for number in range(len(blocks) - 1, -1, -1):
        block = blocks[number]
        hidden_from = min(hidden_from, block.first) if block.flags & HIDDEN else hidden_from
        block.flags |= IN_HIDDEN if block.first >= hidden_from else 0
    for n in range(NAME_FILTER):
        places[n] = 0  # the low bits count the places, and the others name the last of them
    place = end = 0
    for number in range(len(blocks)):
        block = blocks[number]
        if _is_visible_link(block):
            place, end = (place + (block.text_start - end > _GAP)) & 63, block.text_end
            seen = places[block.host % NAME_FILTER]
            if not seen or seen >> 2 != place:
                places[block.host % NAME_FILTER] = place << 2 | min((seen & 3) + 1, 3)
    for number in range(len(blocks)):
        block = blocks[number]
        block.flags |= FAMILIAR if block.host and places[block.host % NAME_FILTER] & 3 >= _FAMILIAR_PLACES else 0


@step
def _is_own(blocks: Any, number: int) -> bool:
    """Whether a hidden block is the site's menu or tab, which loses only its links to other sites."""
    block, familiar = blocks[number], 0
    while number and blocks[number - 1].first >= block.first:
        number -= 1
        familiar += blocks[number].flags & FAMILIAR != 0
    is_prose = block.text_end - block.text_start > 4 * block.offsite_bytes
    return 2 * (block.onsite + familiar) >= block.offsite - familiar or (block.flags & COLLAPSIBLE != 0 and is_prose)


@step
def _put_span(spans: Any, count: int, start: int, end: int, links_start: int, links_end: int) -> int:
    spans[count, 0], spans[count, 1], spans[count, 2], spans[count, 3] = start, end, links_start, links_end
    return count + 1


@rare_step
def put_hidden(blocks: Any, spans: Any) -> int:
    """Write where the outermost blocks to drop are in the text and in the links. Returns how many there are."""
    count, dropped_from = 0, _NONE
    for number in range(len(blocks) - 1, -1, -1):
        block = blocks[number]
        if block.first < dropped_from and block.flags & (IN_HIDDEN | FAMILIAR) == IN_HIDDEN:  # noqa: SIM102
            if block.flags & LEAF or (block.flags & HIDDEN and not _is_own(blocks, number)):
                count = _put_span(spans, count, block.text_start, block.text_end, block.links_start, block.links_end)
                dropped_from = block.first
    return count


@rare_step
def put_runs(blocks: Any, spans: Any, count: int) -> int:
    """Add the dense runs of links to other sites, with -1 for their place in the links."""
    start = end = links = 0
    for number in range(len(blocks)):
        block = blocks[number]
        if _is_visible_link(block) and block.offsite_bytes and not block.flags & FAMILIAR:
            if block.text_start - end > _GAP or not links:
                count = _put_span(spans, count, start, end, -1, -1) if links >= _LINKS_IN_A_RUN else count
                start, links = block.text_start, 0
            end, links = block.text_end, links + 1
    return _put_span(spans, count, start, end, -1, -1) if links >= _LINKS_IN_A_RUN else count
