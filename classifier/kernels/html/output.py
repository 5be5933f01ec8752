"""What the cut writes. It has no `<` but those of the tags that it chose to keep."""

# mypy: disable-error-code="assignment, call-arg, no-any-return, return-value"

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

import classifier.page.tags as tags
from classifier.kernels.html import syntax
from classifier.kernels.html.records import IN_LINK, IN_OFFSITE_LINK, LOOK_BACK
from classifier.kernels.html.syntax import (
    AMPERSAND,
    EQUALS,
    GT,
    HASH,
    LT,
    NEWLINE,
    QUOTE,
    SPACE,
    WIDTH,
    Bytes,
    Record,
    address,
    at_most,
    equal,
    peek,
    put,
    rare_step,
    step,
)

_NAME, _ALT = tags.key("name"), tags.key("alt")
_NO_STOP = 1 << 62
_SNIPPETS = np.frombuffer(b"&lt;&amp;</h1><h1><!><a href=&quot;", dtype=np.uint8)
_ESCAPED_LT, _ESCAPED_AMPERSAND, _CLOSE_HEADING, _OPEN_HEADING, _NOTHING = (0, 4), (4, 9), (9, 14), (14, 18), (18, 21)
_OPEN_LINK, _ESCAPED_QUOTE = (21, 29), (29, 35)
_LINK_TEXT_BYTES = 800


@step
def _put_byte(out: Bytes, size: int, byte: int) -> int:
    out[np.uintp(size)] = byte
    return size + 1


@step
def _put_snippet(out: Bytes, size: int, span: tuple[int, int]) -> int:
    return put(out, size, _SNIPPETS, span[0], span[1])


@step
def put_break(out: Bytes, size: int) -> int:
    return _put_byte(out, size - (size > 0 and out[np.uintp(size - 1)] <= SPACE), NEWLINE)


@rare_step
def put_text(out: Bytes, size: int, stop: int, page: Bytes, at: int, end: int, literal: bool) -> tuple[int, int]:
    """Copy text, with each run of white space as one space, until the size is `stop`. Returns the size and `at`."""
    while at < end and size < stop:
        byte, spaced = peek(page, at), size > 0 and out[np.uintp(size - 1)] <= SPACE
        if at + WIDTH <= len(page):
            here = address(page, at)
            blanks = at_most(here, SPACE)
            if spaced and byte <= SPACE:
                at = min(end, at + trailing_zeros(~blanks))
                continue
            special = blanks & (blanks << 1 | ~equal(here, SPACE)) | equal(here, LT) | 1 << WIDTH
            count = min(trailing_zeros(special), end - at, stop - size) * (not literal)
            if count:
                put(out, size, page, at, at + WIDTH)  # a copy of fixed size is one instruction
                size, at = size + count, at + count
                continue
        at += 1
        if byte == LT:
            size = _put_snippet(out, size, _ESCAPED_LT)
        elif byte == AMPERSAND and literal:
            size = _put_snippet(out, size, _ESCAPED_AMPERSAND)
        elif byte > SPACE or (byte and not spaced):
            size = _put_byte(out, size, max(byte, SPACE))
    return size, at


@step
def end_reference(out: Bytes, size: int) -> int:
    """Keep `&am<b>p;` from becoming a character reference when the tag goes."""
    if size >= WIDTH and not equal(address(out, size - WIDTH), AMPERSAND):
        return size
    at, first = size - 1, max(0, size - LOOK_BACK)
    while at > first and (syntax.is_letter(peek(out, at)) or syntax.is_digit(peek(out, at)) or peek(out, at) == HASH):
        at -= 1
    return _put_snippet(out, size, _NOTHING) if peek(out, at) == AMPERSAND else size


@rare_step
def _put_value(out: Bytes, size: int, page: Bytes, at: int, end: int) -> int:
    """Copy an attribute's value, in double quotes."""
    size = _put_byte(out, size, QUOTE)
    while True:
        quote = syntax.find_either(page[:end], QUOTE, QUOTE, at)
        if quote == end:
            break
        size, at = _put_snippet(out, put(out, size, page, at, quote), _ESCAPED_QUOTE), quote + 1
    return _put_byte(out, put(out, size, page, at, end), QUOTE)


@rare_step
def put_tag(out: Bytes, old_size: int, page: Bytes, start: int, at: int, role: int, table: tags.Roles) -> int:
    """Copy a tag whose name ends at `at`, with only the attributes that are read."""
    size, found = put(out, old_size, page, start, at), 0
    while syntax.has_attribute(page, at):
        name = syntax.next_attribute(page, at)
        key, value, value_end, at = syntax.attribute(page, name)
        attribute_role = syntax.role_of(table, key)
        found |= attribute_role
        if key == _NAME:
            word = syntax.name_at(page[:value_end], syntax.skip_spaces(page, value))[0]
            found |= syntax.role_of(table, word)
        if attribute_role & tags.WANTED:
            name_end = min(syntax.name_at(page[:value], name)[1], syntax.find_either(page, EQUALS, GT, name))
            size = _put_byte(out, put(out, _put_byte(out, size, SPACE), page, name, name_end), EQUALS)
            size = _put_value(out, size, page, value, value_end)
    return _put_byte(out, size, GT) if found & tags.DECLARES or not role & tags.FILTERED else old_size


@rare_step
def put_alt(out: Bytes, size: int, page: Bytes, at: int) -> int:
    start, end = syntax.value_of(page, at, _ALT)
    return put_break(out, put_text(out, size, _NO_STOP, page, start, end, False)[0])


@step
def follow_heading(out: Bytes, size: int, role: int, closing: bool, depth: int) -> tuple[int, int]:
    """Write every heading as a flat `h1`. `depth` is 0 outside one, and otherwise counts it and the boxes in it."""
    if depth and (role & tags.HEADING or (closing and depth == 1)):
        size, depth = _put_snippet(out, size, _CLOSE_HEADING), 0
    if role & tags.HEADING and not closing:
        return _put_snippet(out, size, _OPEN_HEADING), 1
    return size, depth and depth + (-1 if closing else 1)


@step
def put_link(cursor: Record, links: Bytes, page: Bytes, start: int, end: int) -> None:
    size = _put_value(links, _put_snippet(links, cursor.links, _OPEN_LINK), page, start, end)
    cursor.links, cursor.link_room = _put_byte(links, size, GT), _LINK_TEXT_BYTES


@step
def note_link_text(cursor: Record, flags: int, links: Bytes, out: Bytes, start: int, end: int) -> None:
    """Count text that has just been written, and copy it to its link, if it stands in one."""
    if flags & IN_LINK:
        cursor.offsite_bytes += end - start if flags & IN_OFFSITE_LINK else 0
        count = min(end - start, cursor.link_room)
        if count:
            cursor.links = put(links, cursor.links, out, start, start + count)
            cursor.link_room -= count
