"""One compiled pass that takes out of a page, before it is decoded and parsed, whatever cannot change its text.

It is given the page piece by piece, and what it writes never depends on where the pieces end. It has four outputs: the
text with the few tags that are read, the links, the raw elements that are set aside, and the blocks.
"""

# mypy: disable-error-code="assignment, attr-defined, call-arg, no-any-return, return-value"

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

import classifier.page.tags as tags
from classifier.kernels.compiler import I64, U8
from classifier.kernels.html import elements, hiding, nesting, output, records, styles, syntax
from classifier.kernels.html.records import IN_FOREIGN, IN_LINK, IN_OFFSITE_LINK, IN_SVG, IN_UNSEEN
from classifier.kernels.html.syntax import BANG, DASH, GT, LT, QUERY, SLASH, Bytes, Record, peek, rare_step, step

_CURSOR, _ELEMENT = np.dtype(records.Cursor), np.dtype(records.Element)
_CURSOR_BYTES = _CURSOR.itemsize
_HREF, _TYPE, _JSON, _CDATA = map(tags.key, ["href", "type", "json", "[cdata["])
_SHADOW_ROOT, _FOREIGN_OBJECT = tags.key("shadowrootmode"), tags.key("foreignobject")
_UNSEEN = IN_SVG | IN_UNSEEN
_MAX_HREF = 2048
_MAX_XML_DECLARATION = _HIDING_SCRIPT_BYTES = 256
_ALWAYS_COPIED = 2048  # bytes of each raw element, when the room for them is nearly used up
_ANY_SIZE = 1 << 62


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    return types.voidptr(types.int64), lambda context, builder, signature, arguments: builder.inttoptr(
        arguments[0], context.get_value_type(types.voidptr)
    )


@rare_step
def _inner_flags(flags: int, key: int, role: int, page: Bytes, attributes: int) -> int:
    """How the content of a template, or of foreign content, is read."""
    if flags & IN_FOREIGN:
        flags |= IN_UNSEEN if role & (tags.RAW | tags.TEMPLATE) and (flags & IN_SVG or not role & tags.LITERAL) else 0
        flags &= ~IN_FOREIGN if role & tags.HOLDS_HTML else -1
        return flags & ~IN_SVG if key == _FOREIGN_OBJECT else flags | (IN_SVG if role & tags.SVG else 0)
    if role & tags.TEMPLATE:
        return flags if syntax.value_of(page, attributes, _SHADOW_ROOT)[0] else flags | IN_UNSEEN
    return flags | IN_FOREIGN | (IN_SVG if role & tags.SVG else 0)


@rare_step
def _follow_link(cursor: Record, link: Record, links: Bytes, page: Bytes, attributes: int) -> int:
    """Count a link and keep its address. Returns the flags of its content."""
    start, end = syntax.value_of(page, attributes, _HREF)
    if not start:
        return 0
    link.host = elements.offsite_host(cursor, page, start, end)
    is_offsite = link.host != 0
    cursor.offsite += is_offsite
    cursor.onsite += not is_offsite
    room = records.MAX_LINK_BYTES * (3 if is_offsite else 2) // 2 - cursor.links_before - cursor.links
    cursor.link_room = 0
    if cursor.wants_links and room > 0 and end - start <= _MAX_HREF:
        output.put_link(cursor, links, page, start, end)
    return IN_LINK | (IN_OFFSITE_LINK | records.LEAF if is_offsite else 0)


@rare_step
def _start_copy(cursor: Record, copied: Bytes, page: Bytes, attributes: int) -> None:
    """Code may fill half of the room, and data the rest. A zero byte goes before each element."""
    start, end = syntax.value_of(page, attributes, _TYPE)
    room = cursor.max_copied - cursor.copied_before - cursor.copied
    if end - start < 4 or syntax.key_of(page, end - 4, end) != _JSON:
        room = min(max(room - cursor.max_copied // 2, min(room, _ALWAYS_COPIED)), cursor.max_copied // 3)
    if room > 0:
        copied[cursor.copied] = 0
        cursor.copied += 1
        cursor.copy_room = room - 1


@rare_step
def _open_section(cursor: Record, flags: int, page: Bytes, start: int) -> int:
    """Enter a comment, a doctype or the like. Returns where to go on: `start` itself if this "<" is text."""
    byte = peek(page, start + 1)
    if syntax.opens_comment(page, start):
        at = start + 4 + (peek(page, start + 4) == DASH)
        cursor.mode = records.TEXT if peek(page, at) == GT else records.COMMENT
        return at + 1 if peek(page, at) == GT else start + 4
    if byte == BANG and (cursor.is_xml or flags & IN_FOREIGN) and syntax.key_of(page, start + 2, start + 9) == _CDATA:
        cursor.mode = records.CDATA
        return start + 9
    if byte in (BANG, QUERY) or (byte == SLASH and start + 2 < len(page)):
        cursor.mode = records.DECLARATION
        return start + 2
    return start


@rare_step
def _section(cursor: Record, page: Bytes, at: int, is_last: bool) -> tuple[int, int]:
    """How far the content that the cursor is in surely goes, and where the page goes on after it, or -1."""
    if cursor.mode == records.RAW:
        end, has_ended = syntax.raw_end(cursor, page, at, is_last)
        return end, end if has_ended else -1
    if cursor.mode == records.DECLARATION:
        end = syntax.find(page, GT, at)
        return end, end + 1 if end < len(page) else -1
    after = syntax.section_end(page, at, np.intp(DASH if cursor.mode == records.COMMENT else syntax.END_BRACKET))
    if after <= len(page):
        return after - 3, after
    return len(page) if is_last else max(at, len(page) - 3), -1


@step
def _tag(
    cursor: Record,
    stack: Any,
    table: tags.Roles,
    outputs: Any,
    size: int,
    page: Bytes,
    start: int,
    key: int,
    attributes: int,
    end: int,
) -> int:
    """Deal with one tag. Returns the size of the text."""
    out, links, copied, blocks = outputs
    role, closing = syntax.role_of(table, key), peek(page, start + 1) == SLASH
    if closing and role & tags.BREAK:
        elements.leave_foreign(cursor, stack, role, blocks, page, size)
    elif not closing:
        elements.end_implied(cursor, stack, key, role, blocks, page, size)
    outer = flags = np.intp(stack[cursor.depth].flags & records.INHERITED)
    is_empty = peek(page, end - 2) == SLASH and (flags & IN_FOREIGN or role & tags.FOREIGN or cursor.is_xml) != 0
    if closing and flags & _UNSEEN:
        elements.end_element(cursor, stack, key, role, blocks, page, size)
        flags = np.intp(stack[cursor.depth].flags & records.INHERITED)
    elif not closing:
        if flags & IN_FOREIGN or role & (tags.FOREIGN | tags.TEMPLATE):
            flags = _inner_flags(flags, key, role, page, attributes)
            role &= tags.FOREIGN if outer & IN_FOREIGN else -1
        elements.open_element(cursor, stack, key, role, flags, attributes, size)
    if not flags & _UNSEEN and not (closing and outer & IN_FOREIGN and role & tags.KEEP):
        before = size
        if role & tags.LINK and not closing:
            if cursor.text_before + size == cursor.link_end:  # links side by side are a menu, which styles space out
                size = output.put_break(out, size)
            flags |= _follow_link(cursor, stack[cursor.depth], links, page, attributes)
        if role & tags.BREAK:
            size = output.put_break(out, size)
        if role & tags.PICTURE and not closing:
            size = output.put_alt(out, size, page, attributes)
        output.note_link_text(cursor, flags, links, out, before, size)
        before = size
        if role & (tags.HEADING | tags.BOX):
            size, cursor.heading = output.follow_heading(out, size, role, closing, cursor.heading)
        if role & tags.KEEP and not (is_empty and role & tags.RAW):
            size = output.put_tag(out, size, page, start, attributes, role, table)
        cursor.tag_bytes += size - before
        if role & (tags.LINK | tags.FRAME | tags.NAMES_SITE):
            if closing:
                cursor.link_end = cursor.text_before + size
            elif role & tags.FRAME:
                cursor.offsite, flags = cursor.offsite + 1, flags | records.LEAF
            elif role & tags.NAMES_SITE and not cursor.canonical_length:
                elements.note_canonical(cursor, page, attributes)
    size = output.end_reference(out, size)
    if closing:
        if stack[cursor.depth].key == key and not outer & _UNSEEN and not role & tags.ROOT:
            elements.close_to(cursor, stack, cursor.depth, blocks, page, size)
        elif not outer & _UNSEEN:
            elements.end_element(cursor, stack, key, role, blocks, page, size)
    else:
        stack[cursor.depth].flags = flags
        if is_empty or role & tags.VOID:
            elements.close_to(cursor, stack, cursor.depth, blocks, page, size)
        elif role & tags.RAW:
            cursor.mode, cursor.script_escape, cursor.copy_room = records.RAW, 0, 0
            cursor.raw_key, cursor.raw_length, cursor.raw_role = key, attributes - start - 1, role
            if role & tags.COPIED and not flags & _UNSEEN:
                _start_copy(cursor, copied, page, attributes)
            elif role & tags.SCRIPT and cursor.offsite and cursor.text_before + size - cursor.block_end <= 1:
                _start_copy(cursor, copied, page, attributes)  # it may hide the links that it follows
                cursor.copy_room = min(cursor.copy_room, _HIDING_SCRIPT_BYTES)
    return size


@rare_step
def _cut(cursor: Record, stack: Any, table: tags.Roles, outputs: Any, page: Bytes, is_last: bool) -> int:
    out, links, copied, _ = outputs
    at, size, status, keep = np.intp(0), cursor.text, records.NEEDS_MORE, len(page)
    if not cursor.started and peek(page, 0) == LT and peek(page, 1) == QUERY:  # it may name the encoding
        end = syntax.find(page, GT, at) + 1
        if end <= min(len(page), _MAX_XML_DECLARATION):
            size, at = syntax.put(out, size, page, at, end), end
    cursor.started = 1
    while True:
        stop = min(cursor.checkpoint + cursor.tag_bytes, cursor.max_text) - cursor.text_before
        if size >= stop:
            status = records.AT_LIMIT if cursor.text_before + size >= cursor.max_text else records.AT_CHECKPOINT
            break
        if at >= len(page):
            break
        flags = np.intp(stack[cursor.depth].flags)
        after, is_shown, is_literal = np.intp(-1), True, False
        if cursor.mode != records.TEXT:
            end, after = _section(cursor, page, at, is_last)
            if end == at and after < 0:
                break
            is_shown = cursor.mode == records.CDATA or (
                cursor.mode == records.RAW and cursor.raw_role & tags.SHOWN != 0
            )
            is_literal = cursor.mode == records.CDATA or cursor.raw_role & tags.LITERAL != 0
            if cursor.mode == records.RAW and cursor.copy_room:
                count = min(end - at, cursor.copy_room)
                cursor.copied = syntax.put(copied, cursor.copied, page, at, at + count)
                cursor.copy_room -= count
        elif peek(page, at) != LT:
            end = syntax.find_either(page, LT, LT, at)
        elif syntax.is_letter(peek(page, at + 1 + (peek(page, at + 1) == SLASH))):
            key, attributes = syntax.name_at(page, at + 1 + (peek(page, at + 1) == SLASH))
            end = syntax.tag_end(page, attributes)
            if end - at > records.MAX_VALUE:
                length, needed = syntax.long_tag(page, attributes)
                if attributes - at + length > cursor.max_tag:
                    status = records.AT_LIMIT
                    break
                keep = needed if end > len(page) else keep
            if end > len(page):
                break
            size, at = _tag(cursor, stack, table, outputs, size, page, at, key, attributes, end), end
            continue
        elif at + syntax.LOOK_AHEAD > len(page) and not is_last:
            break
        else:
            end = _open_section(cursor, flags | stack[max(0, cursor.depth - 1)].flags, page, at)
            if end > at:
                size, at = output.end_reference(out, size), end
                continue
            end = at + 1
        if is_shown and not flags & _UNSEEN:
            before = size
            size, at = output.put_text(out, size, stop, page, at, end, is_literal)
            output.note_link_text(cursor, flags, links, out, before, size)
        else:
            at = end
        if at == end and after >= 0:
            cursor.mode, at = records.TEXT, after
    cursor.text, cursor.unread_start, cursor.unread_end = size, min(at, keep), keep
    return status


def cut(table: I64, text: U8, links: U8, copied: U8, blocks: int, state: int, page: U8, length: int, last: int) -> int:
    """Read a piece of a page, and say why it stopped. After the blocks come those of the elements that are open."""
    cursor = carray(_pointer(state), 1, _CURSOR)[0]
    stack = carray(_pointer(state + _CURSOR_BYTES), records.MAX_OPEN, _ELEMENT)
    rows = carray(_pointer(blocks), records.MAX_BLOCKS, _ELEMENT)
    piece, outputs = (
        carray(page, length),
        (carray(text, _ANY_SIZE), carray(links, _ANY_SIZE), carray(copied, _ANY_SIZE), rows),
    )
    cursor.links = cursor.copied = cursor.blocks = 0
    status = _cut(cursor, stack, carray(table, (tags.ROWS, 2)), outputs, piece, last != 0)
    count = cursor.blocks
    for depth in range(cursor.depth, 0, -1):
        elements.describe(stack[depth], piece)
        if stack[depth].offsite < cursor.offsite:
            count = elements.put_block(cursor, stack[depth], rows, count, piece, cursor.text)
    cursor.open_blocks = count - cursor.blocks
    return status


def find_hidden(spans: I64, scratch: U8, blocks: int, count: int, sheets: U8, length: int) -> int:
    """Write the spans of the hidden blocks, then those of the runs of links. Returns how many there are."""
    rows, table = carray(_pointer(blocks), count, _ELEMENT), carray(spans, (records.MAX_BLOCKS, 4))
    if length:
        styles.apply_sheets(carray(sheets, length), rows, carray(scratch, records.NAME_FILTER))
    hiding.mark_blocks(rows, carray(scratch, records.NAME_FILTER))
    return hiding.put_runs(rows, table, hiding.put_hidden(rows, table))


def copied_formatting(table: I64, stack: I64, rows: int, page: U8, length: int) -> int:
    """For a page that has been cut, the bytes of unclosed tags that a parser may repeat; -1 if it fills the stack."""
    return nesting.copied(carray(page, length), carray(table, (tags.ROWS, 2)), carray(stack, (rows, 2)))


KERNELS = (cut, find_hidden, copied_formatting)
