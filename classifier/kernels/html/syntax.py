"""Where tags, attributes, comments and raw text end, as the HTML tokeniser sees it.

The bytes must be in an encoding that extends ASCII. A result beyond the page means that the end has not arrived.
Numba cannot type `:=` in a loop, so these modules do without it.
"""

# Numba infers its own types here, and its stubs lack these options.
# mypy: disable-error-code="assignment, attr-defined, call-arg, call-overload, no-any-return, return-value"

from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.core.registry import cpu_target
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

import classifier.page.tags as tags
from classifier.kernels.html.records import MAX_VALUE

Bytes = NDArray[np.uint8]
Record = Any

LT, GT, SLASH, EQUALS, BANG, QUERY, DASH, AMPERSAND, HASH, QUOTE, APOSTROPHE, SPACE, NEWLINE = b"<>/=!?-&#\"' \n"
DOT, COLON, SEMICOLON, COMMA, AT_SIGN, BRACKET, END_BRACKET, BRACE, END_BRACE, PARENTHESIS = b".:;,@[]{}("
LOOK_AHEAD = 12  # enough to know "<![CDATA[" or "</noframes>"
WIDTH = 32  # bytes that are compared at once


def _nothing(*_: Any) -> None:
    pass


def _compile_once(compile_for: Any, arguments: Any, named: Any) -> Any:
    """Only the whole kernel is optimised and run. Left alone, Numba takes five times as long: it compiles each step
    again for every constant that it is called with, and optimises it and makes machine code of it in every caller."""
    no_machine_code = patch.multiple(cpu_target.target_context.codegen(), _add_module=_nothing, set_env=_nothing)
    with no_machine_code, patch.object(config, "OPT", type(config.OPT)(0)):
        return compile_for(tuple(map(types.unliteral, arguments)), named)


def _compiled(is_inlined: bool) -> Any:
    # No reference counts: they would cost more than the work, at each call that passes an array.
    jit = njit(_nrt=False, error_model="numpy", forceinline=is_inlined, no_cpython_wrapper=True, no_cfunc_wrapper=True)

    def decorate(function: Any) -> Any:
        compiled = jit(function)
        compiled.get_call_template = partial(_compile_once, compiled.get_call_template)
        return compiled

    return decorate


step, rare_step = _compiled(True), _compiled(False)
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
_memcpy = types.ExternalFunction("memcpy", types.intp(types.intp, types.intp, types.intp))


def _comparison(operator: str) -> Any:
    """A function of an address and a byte, with a bit set for each of the WIDTH bytes there that compares so."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector, lane = ir.VectorType(ir.IntType(8), WIDTH), ir.IntType(32)
        loaded = builder.load(builder.inttoptr(arguments[0], vector.as_pointer()), align=1)
        one = builder.insert_element(vector(None), builder.trunc(arguments[1], ir.IntType(8)), lane(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(lane, WIDTH)(None))
        bits = builder.bitcast(builder.icmp_unsigned(operator, loaded, wanted), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return intrinsic(lambda _, address, byte: (types.int64(types.int64, types.int64), generate))


equal, at_most = _comparison("=="), _comparison("<=")


@step
def address(array: Bytes, at: int) -> int:
    return np.intp(array.ctypes.data) + at


@step
def put(out: Bytes, size: int, source: Bytes, at: int, end: int) -> int:
    _memcpy(address(out, size), address(source, at), end - at)
    return size + end - at


@step
def find(page: Bytes, byte: int, at: int) -> int:
    """Where the byte next occurs, or the end of the page. For a byte that may be far off."""
    found = _memchr(address(page, at), byte, len(page) - at) if at < len(page) else 0
    return found - address(page, 0) if found else len(page)


@step
def find_either(page: Bytes, one: int, other: int, at: int) -> int:
    while at + WIDTH <= len(page):
        found = equal(address(page, at), one) | equal(address(page, at), other)
        if found:
            return at + trailing_zeros(found)
        at += WIDTH
    while at < len(page) and page[np.uintp(at)] != one and page[np.uintp(at)] != other:
        at += 1
    return min(at, len(page))


@step
def peek(page: Bytes, at: int) -> int:
    """The byte there. Outside the page it is ">", which stops every loop."""
    return np.intp(page[np.uintp(at)]) if np.uintp(at) < np.uintp(len(page)) else GT


@step
def is_space(byte: int) -> bool:
    return byte <= SPACE and (byte == SPACE or (9 <= byte <= 13 and byte != 11))


@step
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@step
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@step
def ends_name(byte: int) -> bool:
    return byte <= GT and (byte == GT or byte == SLASH or is_space(byte))  # noqa: SIM109


@step
def _extended(key: int, byte: int) -> int:
    """Unsigned, since a long name overflows, and the optimiser takes it that signed numbers never do."""
    return np.int64(np.uint64(key) * np.uint64(tags.RADIX) + np.uint64(byte | 32 if is_letter(byte) else byte))


@step
def name_at(page: Bytes, at: int) -> tuple[int, int]:
    """The key of the name that starts there, and its end."""
    key = 0
    while not ends_name(peek(page, at)):
        key, at = _extended(key, peek(page, at)), at + 1
    return key, at


@step
def key_of(page: Bytes, at: int, end: int) -> int:
    key = 0
    while at < end:
        key, at = _extended(key, peek(page, at)), at + 1
    return key


@step
def role_of(table: tags.Roles, key: int) -> int:
    row = key & (tags.ROWS - 1)
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & (tags.ROWS - 1)
    return table[row, 1]


@step
def skip_spaces(page: Bytes, at: int) -> int:
    while is_space(peek(page, at)):
        at += 1
    return at


@step
def next_attribute(page: Bytes, at: int) -> int:
    """Where the next attribute starts, or the tag's ">"."""
    while is_space(peek(page, at)) or peek(page, at) == SLASH:
        at += 1
    return at


@step
def has_attribute(page: Bytes, at: int) -> bool:
    return peek(page, next_attribute(page, at)) != GT


@step
def _value(page: Bytes, equals: int) -> tuple[int, int, int]:
    """The start and end of the value after an "=", and the end of its attribute."""
    start = at = skip_spaces(page, equals + 1)
    quote = peek(page, at)
    if quote == QUOTE or quote == APOSTROPHE:  # noqa: SIM109
        at = find_either(page, quote, quote, at + 1)
        return start + 1, at, at + 1
    while peek(page, at) != GT and not is_space(peek(page, at)):
        at += 1
    return start, at, at


@rare_step
def attribute(page: Bytes, at: int) -> tuple[int, int, int, int]:
    """The key of the next attribute's name, the start and end of what is read of its value, and its own end."""
    at = next_attribute(page, at)
    key, at = _extended(0, peek(page, at)), at + 1
    while not ends_name(peek(page, at)) and peek(page, at) != EQUALS:
        key, at = _extended(key, peek(page, at)), at + 1
    at = skip_spaces(page, at)
    if peek(page, at) != EQUALS:
        return key, at, at, at
    start, end, at = _value(page, at)
    return key, start, min(end, start + MAX_VALUE), at


@rare_step
def value_of(page: Bytes, at: int, wanted: int) -> tuple[int, int]:
    """Where a tag has the value of the attribute with that key; (0, 0) if nowhere."""
    while has_attribute(page, at):
        key, start, end, at = attribute(page, at)
        if key == wanted:
            return start, end
    return 0, 0


@step
def tag_end(page: Bytes, at: int) -> int:
    """Just past the tag's ">". Only a value can hide one, so this goes from one "=" to the next."""
    while peek(page, at) != GT:
        found = find_either(page, EQUALS, GT, at)
        if peek(page, found) == GT:
            return found + 1
        before = found - 1
        while before >= at and is_space(peek(page, before)):
            before -= 1
        is_name = before < at or peek(page, before) == SLASH  # with no name before it, "=" starts one
        at = attribute(page, found)[3] if is_name else _value(page, found)[2]
    return at + 1


@rare_step
def long_tag(page: Bytes, at: int) -> tuple[int, int]:
    """For attributes that start there, how many bytes of them are read, and how far an unfinished tag must be kept."""
    first, unread, keep = at, 0, len(page)
    while has_attribute(page, at):
        _, start, end, at = attribute(page, at)
        if end - start == MAX_VALUE:
            is_quoted = peek(page, start - 1) in (QUOTE, APOSTROPHE)
            unread += at - is_quoted - end
            keep = end if at - is_quoted >= len(page) else keep
    return min(next_attribute(page, at), len(page)) - first - unread, keep


@step
def is_pair(page: Bytes, at: int, byte: int) -> bool:
    return peek(page, at) == byte and peek(page, at + 1) == byte


@step
def opens_comment(page: Bytes, at: int) -> bool:
    return peek(page, at + 1) == BANG and is_pair(page, at + 2, DASH)


@rare_step
def section_end(page: Bytes, start: int, byte: int) -> int:
    """Just past the "-->" or "--!>" of a comment, or the "]]>" of character data."""
    at = find(page, GT, start + 2)
    while at < len(page) and not is_pair(page, at - 2, byte):
        if byte == DASH and at >= start + 3 and peek(page, at - 1) == BANG and is_pair(page, at - 3, DASH):
            break
        at = find(page, GT, at + 1)
    return at + 1


@step
def _is_named(page: Bytes, at: int, key: int, length: int) -> bool:
    return at + length < len(page) and ends_name(peek(page, at + length)) and key_of(page, at, at + length) == key


@rare_step
def raw_end(cursor: Record, page: Bytes, at: int, is_last: bool) -> tuple[int, bool]:
    """How far raw text surely goes, and whether its end tag is there. Inside `<!--`, a script may write a script."""
    if cursor.raw_role & tags.ENDLESS:
        return len(page), False
    while True:
        at = find_either(page, LT, DASH, at) if cursor.script_escape else find(page, LT, at)
        if at == len(page) or (at + LOOK_AHEAD > len(page) and not is_last):
            return at, False
        if peek(page, at) == DASH:
            if is_pair(page, at, DASH) and peek(page, at + 2) == GT:
                cursor.script_escape = 0
        elif peek(page, at + 1) == SLASH and _is_named(page, at + 2, cursor.raw_key, cursor.raw_length):
            if cursor.script_escape < 2:
                return at, True
            cursor.script_escape = 1
        elif cursor.script_escape:
            if _is_named(page, at + 1, cursor.raw_key, cursor.raw_length):
                cursor.script_escape = 2
        elif cursor.raw_role & tags.SCRIPT and opens_comment(page, at):
            cursor.script_escape = 1
        at += 1
