"""One compiled pass that takes out of a page, before it is decoded and parsed, whatever cannot change its text.

It splits tags, comments and raw text as the HTML tokeniser does. What it writes has no `<` but those of the tags that
it chose to keep, so the parser meets nothing that was not counted here. The bytes must be in an encoding that extends
ASCII. The compiled code is cached by this file's digest, so renumbering the roles in `tags` needs an edit here too.
"""

# Numba infers its own types here, and its stubs lack these options.
# mypy: disable-error-code="assignment, attr-defined, call-overload, no-any-return, return-value"

import numpy as np
from numba import carray, njit, types
from numpy.typing import NDArray

from classifier.kernels.compiler import I64, U8
from classifier.page import tags
from classifier.page.tags import Table

Bytes = NDArray[np.uint8]

LT, GT, SLASH, EQUALS, BANG, QUERY, DASH, AMPERSAND, HASH, QUOTE, APOSTROPHE, SPACE, NEWLINE = b"<>/=!?-&#\"' \n"
_LONGEST_REFERENCE = 32
_PLAIN = np.intp(0)  # no role; a literal would have its callee compiled once more

# No reference counts: they would cost more than the work, at each call that passes an array.
_step = njit(_nrt=False, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
_rare_step = njit(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))


@_step
def _find(page: Bytes, byte: int, at: int) -> int:
    """Where the byte next occurs, or the end of the page."""
    start = np.intp(page.ctypes.data)
    found = _memchr(start + at, byte, len(page) - at) if at < len(page) else 0
    return found - start if found else len(page)


@_step
def _peek(page: Bytes, at: int) -> int:
    """The byte there. Past the end it is ">", which stops every loop."""
    return np.intp(page[np.uintp(at)]) if at < len(page) else GT


@_step
def _is_space(byte: int) -> bool:
    return byte <= SPACE and (byte == SPACE or (9 <= byte <= 13 and byte != 11))


@_step
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@_step
def _ends_name(byte: int) -> bool:
    return byte <= GT and (byte == GT or byte == SLASH or _is_space(byte))  # noqa: SIM109


@_step
def _name_end(page: Bytes, at: int) -> int:
    while not _ends_name(_peek(page, at)):
        at += 1
    return at


@_step
def _key(page: Bytes, at: int, end: int) -> int:
    key = 0
    while at < end:
        byte = _peek(page, at)
        key = key * tags.RADIX + (byte | 32 if _is_letter(byte) else byte)
        at += 1
    return key


@_step
def _role(table: Table, key: int) -> int:
    row = key & (tags.ROWS - 1)
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & (tags.ROWS - 1)
    return table[row, 1]


@_step
def _skip_spaces(page: Bytes, at: int) -> int:
    while _is_space(_peek(page, at)):
        at += 1
    return at


@_step
def _next_attribute(page: Bytes, at: int) -> int:
    """Where the next attribute starts, or the tag's ">"."""
    while _is_space(_peek(page, at)) or _peek(page, at) == SLASH:
        at += 1
    return at


@_step
def _attribute(page: Bytes, at: int) -> tuple[int, int, int, int]:
    """The end of the attribute's name, the start and end of its value, and its own end."""
    at += 1
    while not _ends_name(_peek(page, at)) and _peek(page, at) != EQUALS:
        at += 1
    name_end, at = at, _skip_spaces(page, at)
    if _peek(page, at) != EQUALS:
        return name_end, at, at, at
    value = at = _skip_spaces(page, at + 1)
    quote = _peek(page, at)
    if quote == QUOTE or quote == APOSTROPHE:  # noqa: SIM109
        at = _find(page, quote, at + 1)
        return name_end, value + 1, at, at + 1
    while _peek(page, at) != GT and not _is_space(_peek(page, at)):
        at += 1
    return name_end, value, at, at


@_step
def _tag_end(page: Bytes, at: int) -> int:
    """Just past the tag's ">"; beyond the page if it has none."""
    at = _next_attribute(page, at)
    while _peek(page, at) != GT:
        at = _next_attribute(page, _attribute(page, at)[3])
    return at + 1


@_step
def _two_dashes(page: Bytes, at: int) -> bool:
    return _peek(page, at) == DASH and _peek(page, at + 1) == DASH


@_step
def _opens_comment(page: Bytes, at: int) -> bool:
    return _peek(page, at + 1) == BANG and _two_dashes(page, at + 2)


@_rare_step
def _comment_end(page: Bytes, start: int, bang_closes: bool) -> int:
    at = _find(page, GT, start + 3)
    while at < len(page) and not _two_dashes(page, at - 2):
        if bang_closes and at >= start + 7 and page[at - 1] == BANG and _two_dashes(page, at - 3):
            break
        at = _find(page, GT, at + 1)
    return at + 1


@_step
def _is_named(page: Bytes, at: int, key: int, length: int) -> bool:
    return at + length < len(page) and _ends_name(_peek(page, at + length)) and _key(page, at, at + length) == key


@_rare_step
def _raw_end(page: Bytes, at: int, key: int, length: int, role: int) -> int:
    """Where the end tag of a raw element starts. Inside `<!--`, a script may write a script of its own."""
    if role & tags.ENDLESS:
        return len(page)
    in_comment = in_inner_script = False
    seen, at = at, _find(page, LT, at)
    while at < len(page):
        if in_comment and _comment_end(page[:at], seen, np.bool_(False)) <= at:
            in_comment = in_inner_script = False
        if _peek(page, at + 1) == SLASH and _is_named(page, at + 2, key, length):
            if not in_inner_script:
                break
            in_inner_script = False
        elif in_comment:
            in_inner_script |= _is_named(page, at + 1, key, length)
        else:
            in_comment = role & tags.SCRIPT != 0 and _opens_comment(page, at)
        seen, at = at, _find(page, LT, at + 1)
    return at


@_rare_step
def _put(out: Bytes, size: int, source: Bytes, at: int, end: int) -> int:
    for n in range(end - at):
        out[np.uintp(size + n)] = source[np.uintp(at + n)]
    return size + end - at


_SNIPPETS = np.frombuffer(b"&lt;&amp;</h1><h1><!>", dtype=np.uint8)
_ESCAPED_LT, _ESCAPED_AMPERSAND, _CLOSE_HEADING, _OPEN_HEADING, _NOTHING = (0, 4), (4, 9), (9, 14), (14, 18), (18, 21)


@_step
def _put_snippet(out: Bytes, size: int, span: tuple[int, int]) -> int:
    for n in range(span[0], span[1]):
        out[size] = _SNIPPETS[n]
        size += 1
    return size


@_step
def _put_break(out: Bytes, size: int) -> int:
    if size and out[np.uintp(size - 1)] <= SPACE:
        size -= 1
    out[np.uintp(size)] = NEWLINE
    return size + 1


@_rare_step
def _put_text(out: Bytes, size: int, page: Bytes, at: int, end: int, role: int) -> int:
    """Copy text, with each run of white space as one space."""
    spaced = size > 0 and out[size - 1] <= SPACE
    for n in range(at, end):
        byte = page[np.uintp(n)]
        if byte == LT:
            size, spaced = _put_snippet(out, size, _ESCAPED_LT), False
        elif byte == AMPERSAND and role & tags.LITERAL:
            size, spaced = _put_snippet(out, size, _ESCAPED_AMPERSAND), False
        elif byte:
            blank = byte <= SPACE
            out[np.uintp(size)] = max(byte, SPACE)
            size += 1 - (blank & spaced)  # no branch: spaces come too irregularly to predict
            spaced = blank
    return size


@_step
def _end_reference(out: Bytes, size: int) -> int:
    """Keep `&am<b>p;` from becoming a character reference when the tag goes."""
    at = size - 1
    while at > max(0, size - _LONGEST_REFERENCE) and (_is_letter(out[at]) or 48 <= out[at] <= 57 or out[at] == HASH):
        at -= 1
    return _put_snippet(out, size, _NOTHING) if at >= 0 and out[at] == AMPERSAND else size


@_rare_step
def _put_tag(out: Bytes, size: int, page: Bytes, start: int, at: int, table: Table) -> int:
    """Copy a tag whose name ends at `at`, with only the attributes that are read."""
    size = _put(out, size, page, start, at)
    at = _next_attribute(page, at)
    while _peek(page, at) != GT:
        name_end, _, _, end = _attribute(page, at)
        if _role(table, _key(page, at, name_end)) & tags.WANTED:
            out[size] = SPACE
            size = _put(out, size + 1, page, at, end)
        at = _next_attribute(page, end)
    out[size] = GT
    return size + 1


@_rare_step
def _put_alt(out: Bytes, size: int, page: Bytes, at: int, table: Table) -> int:
    at = _next_attribute(page, at)
    while _peek(page, at) != GT:
        name_end, value, value_end, end = _attribute(page, at)
        role = _role(table, _key(page, at, name_end))
        if role & tags.ALT:
            return _put_break(out, _put_text(out, size, page, value, value_end, role))
        at = _next_attribute(page, end)
    return size


@_step
def _follow_heading(out: Bytes, size: int, role: int, closing: bool, depth: int) -> tuple[int, int]:
    """Write every heading as a flat `h1`. `depth` is 0 outside one, and otherwise counts it and the boxes in it."""
    if depth and (role & tags.HEADING or (closing and depth == 1)):
        size, depth = _put_snippet(out, size, _CLOSE_HEADING), 0
    if role & tags.HEADING and not closing:
        return _put_snippet(out, size, _OPEN_HEADING), 1
    return size, depth and depth + (-1 if closing else 1)


@_step
def _follow_unseen(role: int, closing: bool, empty: bool, svgs: int, templates: int) -> tuple[int, int]:
    """How many drawings and templates are open after a tag."""
    step = -1 if closing else 1
    if role & tags.TEMPLATE:
        return 0, max(0, templates + step)
    if role & tags.SVG and not empty:
        return max(0, svgs + step), templates
    return 0 if role & tags.LEAVES_SVG else svgs, templates


@_rare_step
def _non_tag_end(page: Bytes, start: int) -> int:
    """Just past a comment, a doctype or the like; `start` itself if this "<" is text."""
    if _opens_comment(page, start):
        return _comment_end(page, start, np.bool_(True))
    byte = _peek(page, start + 1)
    if byte == BANG or byte == QUERY or (byte == SLASH and start + 2 < len(page)):  # noqa: SIM109
        return _find(page, GT, start) + 1
    return start


@_rare_step
def _cut(page: Bytes, table: Table, out: Bytes) -> tuple[int, int]:
    at = size = kept = svgs = templates = heading = role = np.intp(0)
    anchor_end = -1
    while at < len(page):
        start = at if _peek(page, at) == LT else _find(page, LT, at)
        if start > at and not svgs | templates:
            size = _put_text(out, size, page, at, start, _PLAIN)
        closing = _peek(page, start + 1) == SLASH
        name = start + 1 + closing
        if not _is_letter(_peek(page, name)):
            at = _non_tag_end(page, start)
            if at == start < len(page):
                at += 1
                size = size if svgs | templates else _put_text(out, size, page, start, at, _PLAIN)
            elif start == 0 and _peek(page, name) == QUERY and at <= len(page):
                size = _put(out, size, page, start, at)  # an XML declaration may name the encoding
            else:
                size = _end_reference(out, size)
            continue
        name_end = _name_end(page, name)
        at = _tag_end(page, name_end)
        if at > len(page):
            break
        key = _key(page, name, name_end)
        role = _role(table, key)
        empty = _peek(page, at - 2) == SLASH
        svgs, templates = _follow_unseen(role, closing, empty, svgs, templates)
        if not svgs | templates:
            if role & tags.BREAK or (role & tags.ANCHOR and not closing and size == anchor_end):
                size = _put_break(out, size)
            if role & (tags.HEADING | tags.BOX):
                size, heading = _follow_heading(out, size, role, closing, heading)
            if role & tags.KEEP:
                size = _put_tag(out, size, page, start, name_end, table)
            if role & tags.PICTURE and not closing:
                size = _put_alt(out, size, page, name_end, table)
            if role & tags.ANCHOR and closing:
                anchor_end = size  # links side by side are a menu, which style sheets space out
            kept += role & (tags.KEEP | tags.HEADING) != 0
        size = _end_reference(out, size)
        if role & tags.RAW and not closing and not (svgs and (empty or role & tags.SHOWN)):
            start, at = at, _raw_end(page, at, key, name_end - name, role)
            if role & tags.SHOWN and not templates:
                size = _put_text(out, size, page, start, at, role)
    return size, kept


@_step
def _ends_unasked(open_role: int, role: int) -> bool:
    return open_role & tags.OPTIONAL_END != 0 and (open_role & tags.ITEM == 0 or role & tags.LIST != 0)


@_rare_step
def _copied(page: Bytes, table: Table, stack: Table) -> int:
    """An element counts as open until it is closed in proper order, so this errs on the high side."""
    depth = formatting = copied = 0
    start = _find(page, LT, 0)
    while start < len(page) and depth < len(stack):
        closing = _peek(page, start + 1) == SLASH
        name = start + 1 + closing
        name_end = _name_end(page, name)
        is_tag = _is_letter(_peek(page, name))
        end = _tag_end(page, name_end) if is_tag else _find(page, GT, start)
        key = _key(page, name, name_end)
        role = _role(table, key)
        top = depth - 1
        if role & tags.OPTIONAL_END or (closing and role & tags.BOX):
            while top >= 0 and stack[top, 0] != key and _ends_unasked(_role(table, stack[top, 0]), role):
                top -= 1
        if top >= 0 and stack[top, 0] == key and (closing or (role & tags.OPTIONAL_END and top >= depth - 2)):
            depth, formatting = top, stack[top, 1]
        if not closing and not role & tags.VOID and is_tag:
            stack[depth, 0], stack[depth, 1] = key, formatting
            depth += 1
            formatting += end - start if role & tags.FORMATTING else 0
        copied += 0 if role & tags.FORMATTING else formatting
        start = _find(page, LT, end)
    return copied if depth < len(stack) else -1


def cut(table: I64, page: U8, length: int, out: U8, room: int, most_tags: int) -> int:
    """Write what is left of the page to `out`. Returns its size, or -1 if it has too many tags."""
    size, kept = _cut(carray(page, length), carray(table, (tags.ROWS, 2)), carray(out, room))
    return size if kept <= most_tags else -1


def copied_formatting(table: I64, stack: I64, rows: int, page: U8, length: int) -> int:
    """For a page that has been cut, the bytes of unclosed tags that a parser may repeat; -1 if it fills the stack."""
    return _copied(carray(page, length), carray(table, (tags.ROWS, 2)), carray(stack, (rows, 2)))


KERNELS = (cut, copied_formatting)
