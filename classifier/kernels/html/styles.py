"""Whether CSS declarations hide an element, and which elements a page's own style sheets hide."""

# mypy: disable-error-code="assignment, no-any-return, return-value"

from typing import Any

import numpy as np

import classifier.page.tags as tags
from classifier.kernels.html.records import HIDDEN, MAX_NAMES, NAME_FILTER
from classifier.kernels.html.syntax import (
    AT_SIGN,
    BRACE,
    COLON,
    COMMA,
    DASH,
    DOT,
    END_BRACE,
    GT,
    HASH,
    LT,
    PARENTHESIS,
    SEMICOLON,
    SLASH,
    Bytes,
    Record,
    find_either,
    is_digit,
    is_letter,
    is_space,
    key_of,
    peek,
    rare_step,
    role_of,
    step,
)

# Properties, then words in their values, then units, then names of classes.
_DISPLAY, _OFFSET, _OPACITY, _ZOOM, _SIZE, _OVERFLOW, _FONT, _CLIP, _COLOR, _BACKGROUND = (1 << n for n in range(10))
_PADDING, _ANIMATION, _LAYER, _FILTER, _MARGIN = (1 << n for n in range(10, 15))
_NONE, _CROPS, _SCALES, _FADES, _INSET, _TRANSPARENT, _NOT_A_SCREEN = (1 << n for n in range(15, 22))
_EM, _PERCENT = 1 << 22, 1 << 23
HIDING_CLASS, SHOWING_CLASS, COLLAPSIBLE_WORD = 1 << 24, 1 << 25, 1 << 26
_WIDER_SCREENS = [f"d-{size}-{kind}" for size in ("sm", "md", "lg", "xl") for kind in ("block", "flex", "inline")] + [
    f"{size}:{kind}" for size in ("sm", "md", "lg", "xl") for kind in ("block", "flex", "grid", "inline")
]
WORDS = tags.roles(
    {
        _DISPLAY: "display visibility content-visibility",
        _OFFSET: "left right top bottom inset text-indent translate transform",
        _MARGIN: "margin margin-left margin-right margin-top",
        _OPACITY: "opacity",
        _FILTER: "filter",
        _ZOOM: "zoom scale",
        _SIZE: "width height max-width max-height",
        _OVERFLOW: "overflow overflow-x overflow-y",
        _FONT: "font font-size",
        _CLIP: "clip clip-path",
        _COLOR: "color",
        _BACKGROUND: "background background-color background-image",
        _PADDING: "padding-bottom padding-top aspect-ratio",
        _ANIMATION: "animation animation-name transition transform will-change",
        _LAYER: "z-index",
        _NONE: "none hidden collapse",
        _CROPS: "hidden auto clip scroll",
        _SCALES: "scale scalex scaley",
        _FADES: "opacity",
        _INSET: "inset",
        _TRANSPARENT: "transparent",
        _NOT_A_SCREEN: "print",
        _EM: "em rem cm in",
        _PERCENT: "% vw vh",
        HIDING_CLASS: """hidden hide d-none invisible sr-only visually-hidden visuallyhidden screen-reader-text
            is-hidden u-hidden uk-hidden w3-hide element-invisible element-hidden offscreen off-screen display-none
            displaynone nodisplay no-display opacity-0 show-for-sr is-sr-only is-invisible assistive-text""",
        SHOWING_CLASS: " ".join(_WIDER_SCREENS),
        COLLAPSIBLE_WORD: """accordion carousel collapse collapsed dialog drawer dropdown menu modal nav navbar
            navigation pane panel popup slide slider submenu tab tabcontent tabpanel tabs toggle""",
    }
)
_FAR_BEFORE, _FAR_AFTER = -200, 2500  # pixels
_FAR_MARGIN = -900  # a page is often centred by a margin of half its width
TINY = 3
_MAX_HIDING_RULES = 256
_STAR, _PERCENT_SIGN, _UNDERSCORE = b"*%_"


@step
def _in_word(byte: int) -> bool:
    return is_letter(byte) or is_digit(byte) or byte in (DASH, _UNDERSCORE, _PERCENT_SIGN) or byte > 127


@step
def _word_end(css: Bytes, at: int) -> int:
    while _in_word(peek(css, at)):
        at += 1
    return at


@rare_step
def number_at(css: Bytes, at: int) -> tuple[float, int, int]:
    """A number, the role of its unit, and their end."""
    scale, number, has_point = -1.0 if peek(css, at) == DASH else 1.0, 0.0, False
    at += scale < 0
    while is_digit(peek(css, at)) or peek(css, at) == DOT:
        byte = peek(css, at)
        if byte != DOT:
            number, scale = number * 10 + byte - 48, scale / 10 if has_point else scale
        has_point, at = has_point or byte == DOT, at + 1
    end = _word_end(css, at)
    return number * scale, role_of(WORDS, key_of(css, at, end)), end


@step
def _value(css: Bytes, at: int) -> tuple[int, float, float, float, float]:
    """The roles of a value's words; its first and last numbers as written; its least and greatest in pixels."""
    words, first, last, least, most = 0, np.nan, np.nan, np.inf, -np.inf
    while at < len(css):
        byte = peek(css, at)
        if is_digit(byte) or (byte in (DASH, DOT) and (is_digit(peek(css, at + 1)) or peek(css, at + 1) == DOT)):
            last, unit, at = number_at(css, at)
            pixels = last * (16 if unit & _EM else 3 if unit & _PERCENT else 1)
            first, least, most = last if np.isnan(first) else first, min(least, pixels), max(most, pixels)
        elif _in_word(byte) or byte == HASH:
            start, at = at, _word_end(css, at + 1)
            words |= role_of(WORDS, key_of(css, start, at))
        else:
            at += 1
    return words, first, last, least, most


@step
def _declaration_hides(name: int, words: int, first: float, least: float, most: float) -> bool:
    if name & _DISPLAY:
        return words & _NONE != 0
    if name & _ZOOM or (name & _OFFSET and words & _SCALES):
        return abs(first) <= 0.1
    if name & (_OFFSET | _MARGIN):
        return least <= (_FAR_MARGIN if name & _MARGIN else _FAR_BEFORE) or most >= _FAR_AFTER
    if name & _FONT:
        return first == 0 or (least == most and 0 <= most <= TINY)
    if name & _CLIP:
        return first >= 50 if words & _INSET else 0 <= most <= TINY
    if name & _FILTER:
        return words & _FADES != 0 and first <= 0.1
    return name & _LAYER != 0 and first < -1


@rare_step
def hides(css: Bytes, is_cropped: bool) -> bool:
    """Whether these declarations keep an element from being seen, other than until it fades in.

    A frame `is_cropped` to its size in any case; other elements need `overflow` for that.
    """
    at = seen = color = background = 0
    is_faint = is_small = is_clear = False
    while at < len(css):
        end = find_either(css, SEMICOLON, SEMICOLON, at)
        colon = name_end = find_either(css[:end], COLON, COLON, at)
        while is_space(peek(css, name_end - 1)):
            name_end -= 1
        name = name_end
        while _in_word(peek(css, name - 1)):
            name -= 1
        role = role_of(WORDS, key_of(css, name, name_end))
        if role:
            words, first, last, least, most = _value(css[:end], colon + 1)
            if _declaration_hides(role, words, first, least, most):
                return True
            seen |= 0 if role & _PADDING and first == 0 else role
            is_faint |= role & _OPACITY != 0 and first <= 0.1
            is_small |= role & _SIZE != 0 and 0 <= most <= TINY
            is_cropped |= role & _OVERFLOW != 0 and words & _CROPS != 0
            if role & (_COLOR | _BACKGROUND):
                written = key_of(css, colon + 1 + is_space(peek(css, colon + 1)), end)
                color, background = (written, background) if role & _COLOR else (color, written)
                is_clear |= role & _COLOR != 0 and (
                    words & _TRANSPARENT != 0 or (last == 0 and _has_alpha(css[:end], colon))
                )
        at = end + 1
    return (
        (is_faint and not seen & _ANIMATION)
        or (is_small and is_cropped and not seen & _PADDING)  # padding gives an embedded video its height
        or (is_clear and not seen & _BACKGROUND)
        or (color != 0 and color == background)
    )


@step
def _has_alpha(css: Bytes, at: int) -> bool:
    commas = 0
    for n in range(at, len(css)):
        commas += css[n] == COMMA
    return commas == 3


@step
def name_key(page: Bytes, at: int, end: int, mark: int) -> int:
    """A class or an id, by the mark that a selector puts before it, as `Element.names` has it."""
    return key_of(page, at, end) % 0x7FFFFFED * 2 + (mark == HASH) + 1


@step
def _has_name(block: Record, name: int) -> bool:
    found = False
    for n in range(MAX_NAMES):
        found |= block.names[n] == name
    return found


@rare_step
def _is_compound(css: Bytes, at: int, end: int, block: Record) -> bool:
    """Whether a block is a `div#a.b`. A state such as `:hover`, and whatever else, never matches."""
    while at < end:
        mark = peek(css, at)
        if mark in (DOT, HASH):
            start, at = at + 1, _word_end(css, at + 1)
            if not _has_name(block, name_key(css, start, at, mark)):
                return False
        elif mark == _STAR:
            at += 1
        else:
            start, at = at, _word_end(css, at)
            if at == start or key_of(css, start, at) != block.key:
                return False
    return True


@rare_step
def _is_selected(css: Bytes, start: int, end: int, blocks: Any, subject: int) -> bool:
    """Blocks are in the order of their ends, so a block's ancestors are the later ones that began no later."""
    number, first = subject, blocks[subject].first
    while True:
        while end > start and (is_space(peek(css, end - 1)) or peek(css, end - 1) == GT):
            end -= 1
        at = end
        while at > start and not is_space(peek(css, at - 1)) and peek(css, at - 1) != GT:
            at -= 1
        if at == end or peek(css, at) == LT:  # old pages put "<!--" before their rules
            return number > subject
        while number < len(blocks) and not (
            blocks[number].first <= first and _is_compound(css, at, end, blocks[number])
        ):
            if number == subject:
                return False
            number += 1
        if number == len(blocks):
            return False
        number, end = number + 1, at


@step
def _selector_before(css: Bytes, end: int) -> tuple[int, int]:
    """Where the selector that ends there starts, and its last class or id."""
    at, name = end, 0
    while at and peek(css, at - 1) not in (0, COMMA, BRACE, END_BRACE, SEMICOLON, SLASH, AT_SIGN):
        at -= 1
        if not name and peek(css, at) in (DOT, HASH):
            name = name_key(css, at + 1, _word_end(css, at + 1), peek(css, at))
    return at, name


@step
def _is_conditional(css: Bytes, brace: int) -> bool:
    """Whether this opens a rule such as `@media print`, whose inner rules do not always hold."""
    at = brace
    while at and peek(css, at - 1) not in (0, BRACE, END_BRACE, SEMICOLON, AT_SIGN):
        at -= 1
    if peek(css, at - 1) != AT_SIGN:
        return False
    has_condition = find_either(css[:brace], PARENTHESIS, PARENTHESIS, at) < brace
    return has_condition or _value(css[:brace], at)[0] & _NOT_A_SCREEN != 0


@rare_step
def apply_sheets(css: Bytes, blocks: Any, names: Bytes) -> None:
    """Flag the blocks that the sheets hide. `names` is room for a filter, which spares most selectors a search."""
    for n in range(NAME_FILTER):
        names[n] = 0
    for number in range(len(blocks)):
        for n in range(MAX_NAMES):
            names[blocks[number].names[n] % NAME_FILTER] = 1
    rules = skipped = 0
    at = find_either(css, BRACE, END_BRACE, 0)
    while at < len(css) and rules < _MAX_HIDING_RULES:
        following = find_either(css, BRACE, END_BRACE, at + 1)
        if peek(css, at) == END_BRACE:
            skipped = max(0, skipped - 1)
        elif skipped or (peek(css, following) == BRACE and _is_conditional(css, at)):
            skipped += 1
        elif peek(css, following) != BRACE:
            end, declarations = at, css[at + 1 : following]
            while True:
                start, name = _selector_before(css, end)
                if name and names[name % NAME_FILTER]:
                    if not hides(declarations, True):
                        break
                    rules, hides_any = rules + 1, hides(declarations, False)
                    for number in range(len(blocks)):
                        can_hide = (
                            not blocks[number].role & tags.ROOT if hides_any else blocks[number].role & tags.SIZED != 0
                        )
                        if can_hide and _is_selected(css, start, end, blocks, number):
                            blocks[number].flags |= HIDDEN
                if peek(css, start - 1) != COMMA or rules == _MAX_HIDING_RULES:
                    break
                end = start - 1
        at = following
