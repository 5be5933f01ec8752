"""Follow which elements are open, roughly as a parser would, and report those that hold links to other sites.

An element's attributes are read only if it turns out to hold such a link, or before its piece of the page is let go.
"""

# mypy: disable-error-code="assignment, no-any-return, return-value"

from typing import Any

import numpy as np

import classifier.page.tags as tags
from classifier.kernels.html import records, styles, syntax
from classifier.kernels.html.records import COLLAPSIBLE, HIDDEN, IN_FOREIGN, MAX_BLOCKS, MAX_NAMES, MAX_OPEN
from classifier.kernels.html.syntax import (
    COLON,
    DOT,
    HASH,
    QUERY,
    SLASH,
    Bytes,
    Record,
    key_of,
    peek,
    rare_step,
    role_of,
    step,
)

_CLASS, _ID, _STYLE, _ROLE, _HIDDEN, _WIDTH, _HEIGHT = map(
    tags.key, ["class", "id", "style", "role", "hidden", "width", "height"]
)
_P, _FORM, _NAV, _DIALOG, _SPEED = map(tags.key, ["p", "form", "nav", "dialog", "scrollamount"])
_NOSCRIPT = tags.key("noscript")
_HREF, _REL, _CANONICAL, _WWW, _HTTP, _HTTPS = map(tags.key, ["href", "rel", "canonical", "www.", "http:", "https:"])
_TOO_FAST = 500  # pixels by which a marquee moves at a time
_SCOPE = tags.TEMPLATE | tags.TABLE_PART


@step
def _host(page: Bytes, at: int, end: int) -> tuple[int, int]:
    """Where an address has its host, less `www.`; an empty range if it is relative, or not of the web."""
    page, at = page[:end], syntax.skip_spaces(page, at)
    if peek(page, at + 4) == COLON and key_of(page, at, at + 5) == _HTTP:
        at += 5
    elif peek(page, at + 5) == COLON and key_of(page, at, at + 6) == _HTTPS:
        at += 6
    if not syntax.is_pair(page, at, SLASH):
        return at, at
    at = end = at + 2
    while not syntax.ends_name(peek(page, end)) and peek(page, end) not in (COLON, QUERY, HASH):
        end += 1
    return at + 4 * (end - at > 4 and key_of(page, at, at + 4) == _WWW), end


@step
def _is_under(page: Bytes, start: int, end: int, key: int, length: int) -> bool:
    at = end - length
    return at >= start and (at == start or peek(page, at - 1) == DOT) and key_of(page, at, end) == key


@rare_step
def offsite_host(cursor: Record, page: Bytes, at: int, end: int) -> int:
    """A number for the host of an address on another site, or 0."""
    at, end = _host(page, at, end)
    is_own = (
        at == end
        or _is_under(page, at, end, cursor.site_key, cursor.site_length)
        or _is_under(page, at, end, cursor.canonical_key, cursor.canonical_length)
    )
    return 0 if is_own else styles.name_key(page, at, end, DOT)


@rare_step
def note_canonical(cursor: Record, page: Bytes, attributes: int) -> None:
    """A mirror, or a saved file, calls its own pages by the site's real name."""
    start, end = syntax.value_of(page, attributes, _REL)
    if key_of(page, start, end) == _CANONICAL:
        start, end = syntax.value_of(page, attributes, _HREF)
        start, end = _host(page, start, end)
        cursor.canonical_key, cursor.canonical_length = key_of(page, start, end), end - start


@step
def _name_roles(element: Record, count: int, value: Bytes, mark: int) -> tuple[int, int]:
    """Keep the names in a `class` or an `id`. Returns how many are kept, and the roles of them and their words."""
    at = word = name = roles = 0
    while at <= len(value):
        byte = peek(value, at) if at < len(value) else syntax.SPACE
        if not syntax.is_letter(byte):
            roles |= role_of(styles.WORDS, key_of(value, word, at)) & styles.COLLAPSIBLE_WORD
            word = at + 1
        if syntax.is_space(byte):
            if at > name and mark:
                roles |= role_of(styles.WORDS, key_of(value, name, at)) if mark == DOT else 0
                element.names[min(count, MAX_NAMES - 1)] = styles.name_key(value, name, at, mark)
                count += 1
            name = at + 1
        at += 1
    return count, roles


@rare_step
def describe(element: Record, page: Bytes) -> None:
    """Read what an element's attributes say of how it is shown."""
    at, count, roles, is_hidden = np.intp(element.attributes), 0, 0, element.key == _NOSCRIPT
    if at < 0:
        return
    for n in range(MAX_NAMES):
        element.names[n] = 0
    while syntax.has_attribute(page, at):
        key, start, end, at = syntax.attribute(page, at)
        if key in (_CLASS, _ID, _ROLE):
            mark = DOT if key == _CLASS else HASH if key == _ID else 0
            count, more = _name_roles(element, count, page[start:end], mark)
            roles |= more
        elif key == _STYLE:
            is_hidden |= styles.hides(page[start:end], element.role & tags.SIZED != 0)
        elif element.role & tags.SIZED and key in (_WIDTH, _HEIGHT, _SPEED) and syntax.is_digit(peek(page, start)):
            number = styles.number_at(page[:end], start)[0]
            is_hidden |= number >= _TOO_FAST if key == _SPEED else number <= 2 * styles.TINY
        is_hidden |= key == _HIDDEN
    is_hidden |= roles & (styles.HIDING_CLASS | styles.SHOWING_CLASS) == styles.HIDING_CLASS
    element.flags |= HIDDEN if is_hidden and not element.role & tags.ROOT else 0
    element.flags |= COLLAPSIBLE if roles & styles.COLLAPSIBLE_WORD or element.key in (_NAV, _DIALOG) else 0
    element.attributes = -1


@rare_step
def put_block(cursor: Record, element: Record, blocks: Any, number: int, page: Bytes, size: int) -> int:
    """Write an element as a block that ends here, if there is room. Returns the new number of blocks."""
    describe(element, page)
    offsite, total = cursor.offsite - element.offsite, cursor.blocks_before + number
    is_telling = element.flags & HIDDEN or offsite > 3
    if total >= (MAX_BLOCKS if is_telling else MAX_BLOCKS * 3 // 4):
        return number
    blocks[number] = element
    block = blocks[number]
    block.text_end, block.links_end = cursor.text_before + size, cursor.links_before + cursor.links
    block.first, block.offsite, block.onsite = element.offsite, offsite, cursor.onsite - element.onsite
    block.offsite_bytes = cursor.offsite_bytes - element.offsite_bytes
    return number + 1


@step
def close_to(cursor: Record, stack: Any, depth: int, blocks: Any, page: Bytes, size: int) -> None:
    """End the element at that depth, and all that are open in it."""
    while cursor.depth >= depth:
        element = stack[cursor.depth]
        if element.offsite < cursor.offsite:
            cursor.blocks = put_block(cursor, element, blocks, cursor.blocks, page, size)
            cursor.block_end = cursor.text_before + size
        cursor.depth -= 1


@step
def _search(cursor: Record, stack: Any, key: int, like: int, barrier: int) -> tuple[int, int]:
    """The depth of the innermost element with that key or a `like` role, or 0; and the roles of those in it."""
    depth, passed = cursor.depth, 0
    while depth and stack[depth].key != key and not stack[depth].role & like:
        passed |= stack[depth].role
        depth = 0 if passed & barrier else depth - 1
    return depth, passed


@rare_step
def end_element(cursor: Record, stack: Any, key: int, role: int, blocks: Any, page: Bytes, size: int) -> None:
    """An end tag, or a start tag that ends another of its kind."""
    barrier = 0 if role & tags.TEMPLATE else tags.TEMPLATE | tags.TABLE if role & tags.TABLE_PART else _SCOPE
    barrier |= tags.LIST if role & tags.ITEM else 0
    depth, passed = _search(cursor, stack, key, role & tags.HEADING, barrier)
    if not depth or role & tags.ROOT:
        return
    if not passed & tags.BREAK or (role & (tags.BREAK | tags.TEMPLATE) and key != _FORM):
        close_to(cursor, stack, depth, blocks, page, size)
    elif role & tags.FORMATTING or key == _FORM:  # it ends, and the boxes in it stay open
        element = stack[depth]
        if element.offsite < cursor.offsite:
            cursor.blocks = put_block(cursor, element, blocks, cursor.blocks, page, size)
        for n in range(depth, cursor.depth):
            stack[n] = stack[n + 1]
            stack[n].flags &= ~(records.IN_LINK | records.IN_OFFSITE_LINK) if role & tags.LINK else -1
        cursor.depth -= 1


@step
def leave_foreign(cursor: Record, stack: Any, role: int, blocks: Any, page: Bytes, size: int) -> None:
    while role & tags.LEAVES_FOREIGN and stack[cursor.depth].flags & IN_FOREIGN:
        close_to(cursor, stack, cursor.depth, blocks, page, size)


@step
def end_implied(cursor: Record, stack: Any, key: int, role: int, blocks: Any, page: Bytes, size: int) -> None:
    """End what a start tag ends."""
    leave_foreign(cursor, stack, role, blocks, page, size)
    flags = stack[cursor.depth].flags
    if flags & IN_FOREIGN:
        return
    depth = _search(cursor, stack, _P, 0, tags.BREAK | _SCOPE)[0] if role & (tags.BOX | tags.HEADING) else 0
    if depth:
        close_to(cursor, stack, depth, blocks, page, size)
    if role & tags.OPTIONAL_END or (role & tags.LINK and flags & records.IN_LINK):
        end_element(cursor, stack, key, role, blocks, page, size)


@step
def open_element(cursor: Record, stack: Any, key: int, role: int, flags: int, attributes: int, size: int) -> None:
    if cursor.depth == MAX_OPEN - 1:  # so many are never closed in order: forget the middle half
        for n in range(MAX_OPEN // 4):
            stack[MAX_OPEN // 4 + n] = stack[MAX_OPEN * 3 // 4 + n]
        cursor.depth -= MAX_OPEN // 2
    cursor.depth += 1
    element = stack[cursor.depth]
    element.key, element.role, element.flags, element.attributes = key, role, flags, attributes
    element.host = 0
    element.text_start, element.links_start = cursor.text_before + size, cursor.links_before + cursor.links
    element.offsite, element.onsite, element.offsite_bytes = cursor.offsite, cursor.onsite, cursor.offsite_bytes
