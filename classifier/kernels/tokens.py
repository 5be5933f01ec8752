"""Text to 64-bit feature keys, and keys to counts. Training and scoring both read text through `scan`."""

from typing import Any

import numpy as np
from numpy import uint64

from classifier.kernels.compiler import I32, I64, U32, U64, inlined
from classifier.kernels.layout import (
    DIGIT,
    FLAGS,
    FORM_HASH,
    HASH,
    IDEOGRAPHS_END,
    IGNORED,
    KINDS,
    LAST_LETTERS,
    LATER,
    LEAD_WORDS,
    LENGTH,
    LETTERS,
    MINOR,
    NUMBER,
    OPENING,
    OPENING_WORDS,
    PAIR,
    PAIRED_WORDS,
    PART_LETTERS,
    PREVIOUS,
    PREVIOUS_LENGTH,
    RECENT,
    SPACE,
    SPELLING,
    STEM,
    STEM_HASH,
    STEM_LETTERS,
    TABLE_SIZE,
    UNSPACED,
    URL_PART,
    WORD_PART,
    WORDS,
)

signed: Any = np.int64  # in a kernel, int() would leave an unsigned number unsigned

# Stored models hold keys made with these constants: a change needs a new model format.
MULTIPLIER = uint64(0x9E3779B97F4A7C15)
FINISHER = uint64(0xD6E8FEB86659FD93)
ZERO = uint64(0)
NEWLINE = 10
ONE_SIGN, SIGNS = 2, 4  # flags: the current word is of unspaced characters. The flag 1 says that it has a digit.


@inlined
def absorb(state: Any, code: Any) -> Any:
    state = (state + code + uint64(1)) * MULTIPLIER
    return state << uint64(27) | state >> uint64(37)


@inlined
def emit(keys: U64, spans: I32, found: int, state: Any, kind: int, end: int, length: int) -> int:
    state = (state ^ state >> uint64(32)) * FINISHER
    keys[found] = (state ^ state >> uint64(29) | uint64(KINDS)) & ~uint64(KINDS - 1) | uint64(kind)  # never zero
    spans[2 * found] = end - min(length, SPELLING)
    spans[2 * found + 1] = end
    return found + 1


@inlined
def emit_word(keys: U64, spans: I32, found: int, state: Any, groups: int, minor: int, end: int, length: int) -> int:
    group = 0
    groups &= (1 << STEM) - 1
    while groups:
        if groups & 1:
            found = emit(keys, spans, found, state, group | minor, end, length)
        groups >>= 1
        group += 1
    return found


@inlined
def emit_parts(keys: U64, spans: I32, found: int, recent: Any, end: int) -> int:
    """The last four and the last five characters, of which `recent` has twelve bits each."""
    for size in range(4, 6):
        if recent >> uint64(12 * size - 12):
            found = emit(
                keys, spans, found, absorb(ZERO, recent << uint64(64 - 12 * size) >> uint64(4)), URL_PART, end, size
            )
    return found


def scan(
    table: U64, keys: U64, spans: I32, stream: U64, always: int, paired: int, lead: int, opening: int,
    text: U32, begin: int, end: int,
) -> int:  # fmt: skip
    """Write the key and span of each feature that ends in text[begin:end], and return how many there are.

    `always` has a bit for each group of features that is wanted from all words, and the next three for those wanted
    from the first ones. All that is known of earlier text is in `stream`, which is why the cuts between chunks cannot
    matter. A span may start before `begin`.
    """
    state, stem, previous, recent = stream[HASH], stream[STEM_HASH], stream[PREVIOUS], stream[RECENT]
    letters, length, flags = signed(stream[LETTERS]), signed(stream[LENGTH]), signed(stream[FLAGS])
    previous_length, words, found = signed(stream[PREVIOUS_LENGTH]), signed(stream[WORDS]), 0
    form, last_letters = stream[FORM_HASH], stream[LAST_LETTERS]  # the form is the word with all digits alike
    for at in range(begin, end):
        code = uint64(text[at])
        entry = table[code] if code < TABLE_SIZE else uint64(UNSPACED if code < IDEOGRAPHS_END else IGNORED)
        kind, folded = signed(entry & uint64(15)), entry >> uint64(4)
        code = folded if folded else code
        if kind == IGNORED:
            length += length > 0
            previous_length += previous_length > 0
            continue
        if always >> URL_PART & 1:
            recent = ZERO if code == NEWLINE else recent << uint64(16) >> uint64(4) | code & uint64(0xFFF)
            found = emit_parts(keys, spans, found, recent, at + 1)
        groups = always
        if words < PAIRED_WORDS:
            groups |= paired | (lead if words < LEAD_WORDS else 0) | (opening if words < OPENING_WORDS else 0)
        if flags & (ONE_SIGN | SIGNS):  # unspaced text: each pair of characters, or a lone one, is a word
            words += kind == UNSPACED or flags == ONE_SIGN
            if kind == UNSPACED:
                found = emit_word(keys, spans, found, absorb(state, code), groups, 0, at + 1, length + 1)
                state, length, flags = absorb(ZERO, code), 1, SIGNS
                continue
            if flags == ONE_SIGN:
                found = emit_word(keys, spans, found, state, groups, 0, at, length)
            state, length, flags = ZERO, 0, 0
        if kind >= DIGIT:
            while code:
                state = absorb(state, code & uint64(0xFFFFF))
                stem = state if letters < STEM_LETTERS else stem
                form = absorb(form, ZERO if kind == DIGIT else code & uint64(0xFFFFF))
                letters += 1
                if groups >> WORD_PART & 1:
                    last_letters = last_letters << uint64(16) >> uint64(4) | code & uint64(0xFFF)
                    if letters >= PART_LETTERS:
                        found = emit(keys, spans, found, absorb(ZERO, last_letters), WORD_PART + LATER, at + 1, 1)
                code >>= uint64(20)
            length += 1
            flags |= kind == DIGIT
            continue
        if length:
            found = emit_word(keys, spans, found, state, groups, MINOR if flags or letters < 2 else 0, at, length)
            if groups >> STEM & 1:
                found = emit(keys, spans, found, stem, STEM, at, length)
            if groups >> PAIR & 1 and previous_length:
                pair = absorb(absorb(previous, ZERO), state)
                found = emit(keys, spans, found, pair, PAIR, at, previous_length + length)
            if groups >> OPENING & 1:
                found = emit(keys, spans, found, form, OPENING + LATER, at, length)
            if groups >> NUMBER & 1 and flags:
                found = emit(keys, spans, found, form, NUMBER + LATER, at, length)
            previous, previous_length, words = state, length, words + 1
            state, form, letters, length, flags = ZERO, ZERO, 0, 0, 0
        if kind == SPACE:
            previous_length += previous_length > 0
        else:
            previous_length = 0
            if kind == UNSPACED:
                state, length, flags = absorb(ZERO, code), 1, ONE_SIGN
    stream[HASH], stream[STEM_HASH], stream[PREVIOUS], stream[RECENT] = state, stem, previous, recent
    stream[LETTERS], stream[LENGTH], stream[FLAGS] = letters, length, flags
    stream[PREVIOUS_LENGTH], stream[WORDS] = previous_length, words
    stream[FORM_HASH], stream[LAST_LETTERS] = form, last_letters
    return found


@inlined
def home(mask: int, key: Any) -> int:
    return int(signed(key * MULTIPLIER >> uint64(32)) & mask)


@inlined
def probe(slots: U64, mask: int, key: Any) -> int:
    """Where a key is, or would go. A slot is a key and its row, and at least half of the slots are empty."""
    slot = home(mask, key)
    while slots[2 * slot] != key and slots[2 * slot]:
        slot = slot + 1 & mask
    return int(2 * slot)


def insert(slots: U64, mask: int, keys: U64, rows: I32, count: int) -> int:
    for n in range(count):
        slot = probe(slots, mask, keys[n])
        slots[slot], slots[slot + 1] = keys[n], rows[n]
    return count


def number(slots: U64, mask: int, known: U64, size: int, keys: U64, rows: I32, count: int) -> int:
    """Write each key's row, giving a new key the next one. Returns the number of rows."""
    for n in range(count):
        slot = probe(slots, mask, keys[n])
        if not slots[slot]:
            slots[slot], slots[slot + 1], known[size] = keys[n], size, keys[n]
            size += 1
        rows[n] = slots[slot + 1]
    return size


def tally(
    slots: U64, mask: int, keys: U64, spans: I32, totals: I64, places: I32, rows: I32, counts: I64, spellings: U32,
    text: U32, found: int, size: int, step: int,
) -> int:  # fmt: skip
    """Add `step` to the count of each key that the model knows, and return the new `size` of the list of rows.

    `places[row]` is believed only if `rows` points back at it, so nothing needs clearing between pages.
    """
    # A crawl leaves the table out of the cache. With no branch between these reads, their misses overlap.
    touched = ZERO
    for n in range(found):
        totals[keys[n] & uint64(KINDS - 1)] += step
        touched |= slots[2 * home(mask, keys[n])]
    for n in range(found if touched else 0):
        slot = probe(slots, mask, keys[n])
        if not slots[slot]:
            continue
        row = signed(slots[slot + 1])
        place = signed(places[row])
        if place >= size or rows[place] != row:
            place = size
            size += 1
            places[row], rows[place], counts[place] = place, row, 0
            start, length = spans[2 * n], spans[2 * n + 1] - spans[2 * n]
            spelling = place * (SPELLING + 1)
            spellings[spelling] = length
            for offset in range(length):
                spellings[spelling + 1 + offset] = text[start + offset]
        counts[place] += step
    while size and not counts[size - 1]:
        size -= 1
    return size


KERNELS = (scan, insert, number, tally)
