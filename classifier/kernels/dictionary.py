"""Text to counts of a dictionary's terms, and counts to languages and scores.

A term is one or more tokens. It is found from its last token backwards, for as long as an entry says that a longer
term ends so. It replaces the shorter terms inside it: "time slot" is no "slot".
"""

from typing import Any

from numpy import uint64

from classifier.kernels import entries as e
from classifier.kernels.compiler import F32, F64, I8, I32, I64, U32, U64, inlined
from classifier.kernels.layout import (
    CLUES,
    DIGIT,
    IDEOGRAPHS_END,
    IGNORED,
    LETTER,
    SPACE,
    SPELLING,
    TABLE_SIZE,
    UNSPACED,
)
from classifier.kernels.tokens import FINISHER, ZERO, absorb, signed
from classifier.kernels.weigh import damped, rank, spell

_SLOTS = 4 * e.MOST_TERMS
_PRESENT = 0.08  # a language with this share of a page counts in full, and one with less in proportion
_FAINT = 0.08  # a clue is at least so strong beside the first
_SCARCE = 1e-4  # the share that any language is allowed, however little of it was seen


@inlined
def finished(state: Any) -> Any:
    state = (state ^ state >> uint64(32)) * FINISHER
    return state ^ state >> uint64(29)


@inlined
def longer(key: Any, join: Any, earlier: Any) -> Any:
    return finished(absorb(absorb(key, uint64(join)), uint64(earlier)))


@inlined
def put(tokens: I64, found: int, state: Any, fallback: Any, start: int, end: int, size: int, join: int) -> int:
    at = found * e.TOKEN
    tokens[at + e.KEY], tokens[at + e.FALLBACK] = finished(state), finished(fallback)
    tokens[at + e.START], tokens[at + e.END], tokens[at + e.SIZE], tokens[at + e.JOIN] = start, end, size, join
    return found + 1


def split(table: U64, tokens: I64, stream: I64, text: U32, begin: int, end: int) -> int:
    """Write the tokens that end in text[begin:end], and return how many there are: at most one more than characters.

    A word's fallback is its stem or, if it has digits, the letters before them: "slot" for "slot88".
    """
    state, stem, letters = uint64(stream[e.HASH]), uint64(stream[e.STEM_HASH]), stream[e.LETTERS]
    began, digits, gap, origin, found = stream[e.BEGAN], stream[e.DIGITS], stream[e.GAP], stream[e.POSITION] - begin, 0
    for at in range(begin, end):
        code = uint64(text[at])
        entry = table[code] if code < TABLE_SIZE else uint64(UNSPACED if code < IDEOGRAPHS_END else IGNORED)
        kind, folded = signed(entry & uint64(15)), entry >> uint64(4)
        if DIGIT <= kind <= LETTER:
            if not letters:
                began = origin + at
            if kind == DIGIT and not digits:
                stem, digits = state if letters > 2 else ZERO, 1
            if not 0x300 <= code < 0x370:  # an accent is no further letter, however it is encoded
                if letters == e.STEM_LETTERS and not digits:
                    stem = absorb(state, ZERO)
                letters += 1
            code = folded if folded else code
            while code and letters:
                state = absorb(state, code & uint64(0xFFFFF))
                code >>= uint64(20)
        elif kind != IGNORED:
            if letters:
                size = 0 if digits else e.WORD if letters > 1 else 1
                found = put(tokens, found, state, stem, began, origin + at, size, min(gap, e.JOINED))
                state, stem, letters, digits, gap = ZERO, ZERO, 0, 0, e.JOINED
            if kind >= UNSPACED:
                join = gap if kind == e.SYLLABLE else min(gap, e.JOINED)
                state, size = absorb(ZERO, folded if folded else code), 1 if kind == e.NARROW else 2
                found = put(tokens, found, state, ZERO, origin + at, origin + at + 1, size, join)
                state, gap = ZERO, e.JOINED
            else:
                gap = e.SPACED if kind == SPACE and gap else e.BROKEN
    stream[e.HASH], stream[e.STEM_HASH], stream[e.LETTERS] = state, stem, letters
    stream[e.BEGAN], stream[e.DIGITS], stream[e.GAP], stream[e.POSITION] = began, digits, gap, origin + end
    return found


def chain(tokens: I64, ends: I64, keys: U64, terms: int) -> int:
    """For building a dictionary: the key of a term from each of its tokens on. Term n ends at ends[n + 1]."""
    for term in range(terms):
        for n in range(ends[term + 1] - 1, ends[term] - 1, -1):
            keys[n] = tokens[n * e.TOKEN + e.KEY]
            if n + 1 < ends[term + 1]:
                keys[n] = longer(keys[n + 1], tokens[(n + 1) * e.TOKEN + e.JOIN], keys[n])
    return terms


@inlined
def field(entry: Any, low: int, high: int) -> int:
    return int(signed(entry >> uint64(low)) & (1 << high - low) - 1)


@inlined
def find(entries: U64, buckets: I32, mask: int, key: Any) -> int:
    """The first of a key's entries, which stand together, or -1."""
    bucket = signed(key) & mask
    for at in range(buckets[bucket], buckets[bucket + 1]):
        if (entries[at] ^ key) >> uint64(e.FINGERPRINT) == 0:
            return at
    return -1


@inlined
def recent(stream: I64, back: int) -> int:
    return int(e.RING_START + (stream[e.TOKENS] - back & e.RING - 1) * e.RECENT)


@inlined
def by_affix(affixes: U64, text: U32, start: int, end: int) -> Any:
    """The key that stands for coined words that begin or end as this one does, before any digits or with them."""
    head = tail = before_digits = ZERO
    for at in range(start, end):
        byte = uint64(text[at] | 32 if text[at] < 128 else 255)
        head |= byte << uint64(8 * (at - start)) if at - start < 8 else ZERO
        tail = tail << uint64(8) | byte
        before_digits = before_digits if 48 <= byte < 58 else tail
    for at in range(0, e.AFFIXES * e.AFFIX, e.AFFIX):
        bits, pattern = affixes[at + e.BITS], affixes[at + e.PATTERN]
        if not bits:
            break
        if affixes[at + e.AT_START]:
            if head & bits == pattern:
                return affixes[at + e.AFFIX_KEY]
        elif before_digits & bits == pattern or (tail & bits == pattern and before_digits >> uint64(16)):
            return affixes[at + e.AFFIX_KEY]
    return ZERO


def match(
    entries: U64, buckets: I32, mask: int, affixes: U64, tokens: I64, places: I32, terms: I64, spellings: U32,
    totals: I64, stream: I64, emphasis: int, text: U32, length: int, found: int, size: int, step: int,
) -> int:  # fmt: skip
    """Add `step` to the count of each term that ends in `found` tokens, and return the new `size` of the list of terms.

    `places[slot]` is believed only if its term points back at it, so nothing needs clearing between pages.
    """
    # A crawl leaves the dictionary out of the cache. With no branch between these reads, their misses overlap.
    touched = ZERO
    for n in range(found):
        touched ^= entries[buckets[tokens[n * e.TOKEN + e.KEY] & mask]]
    totals[1] = touched
    for n in range(found):
        stream[e.TOKENS] += 1
        last = recent(stream, 0)
        for part in range(e.TOKEN):
            stream[last + part] = tokens[n * e.TOKEN + part]
        key, amount, stream[last + e.PLACE] = uint64(stream[last + e.KEY]), stream[last + e.SIZE], -1
        totals[0] += step * amount
        best, best_back, best_amount, back = -1, 0, 0, 0
        at = find(entries, buckets, mask, key)
        while at >= 0:
            if field(entries[at], e.LANGUAGE, e.ROLE) != e.NO_LANGUAGE:
                best, best_back, best_amount = at, back, amount
            join = stream[recent(stream, back) + e.JOIN]
            back += 1
            if not (field(entries[at], e.EXTENDS, e.FINGERPRINT) and join and back < e.LONGEST_TERM):
                break
            key = longer(key, join, stream[recent(stream, back) + e.KEY])
            amount += stream[recent(stream, back) + e.SIZE]
            at = find(entries, buckets, mask, key)
        end, letters = stream[last + e.END] - stream[e.POSITION] + length, stream[last + e.END] - stream[last + e.START]
        if best < 0 and e.SHORTEST_COINED <= letters <= SPELLING:
            key = by_affix(affixes, text, end - letters, end)
            best = find(entries, buckets, mask, key) if key else -1
        if best < 0 and stream[last + e.FALLBACK]:
            best, best_amount = find(entries, buckets, mask, uint64(stream[last + e.FALLBACK])), e.WORD // 2
        if best < 0 or field(entries[best], e.LANGUAGE, e.ROLE) == e.NO_LANGUAGE:
            continue
        start = stream[recent(stream, best_back) + e.START]
        for back in range(1, best_back + 1):
            inner = recent(stream, back)
            if stream[inner + e.PLACE] >= 0 and stream[inner + e.TERM_START] >= start:
                terms[stream[inner + e.PLACE] * e.TERM + e.COUNT] -= step * emphasis
                stream[inner + e.PLACE] = -1
        slot = best * 40503 >> 4 & _SLOTS - 1
        while True:
            place = signed(places[slot])
            if place >= size or terms[place * e.TERM + e.SLOT] != slot:
                place = size
                break
            if terms[place * e.TERM + e.ENTRY] == best:
                break
            slot = slot + 1 & _SLOTS - 1
        if place == e.MOST_TERMS:
            totals[0] -= step * stream[last + e.SIZE]
            continue
        term = place * e.TERM
        if place == size:
            size += 1
            places[slot], terms[term + e.SLOT], terms[term + e.ENTRY] = place, slot, best
            terms[term + e.COUNT], terms[term + e.AMOUNT] = 0, best_amount
            letters = min(stream[last + e.END] - start, SPELLING, end)
            spellings[place * (SPELLING + 1)] = letters
            for offset in range(letters):
                spellings[place * (SPELLING + 1) + 1 + offset] = text[end - letters + offset]
        terms[term + e.COUNT] += step * emphasis
        stream[last + e.PLACE], stream[last + e.TERM_START] = place, start
    return size


def resolve(
    entries: U64, count: int, frequencies: F64, terms: I64, shares: F64, amounts: F64, chosen: U64, values: F64,
    size: int,
) -> int:  # fmt: skip
    """Find how much of the page is in each language, and choose for each term the entry of its likeliest language.

    These are three rounds of expectation maximisation for a mixture of languages. A term's value is its damped count,
    and less if the page has little of its language. Language 0, English, is at home on any page.
    """
    for language in range(e.LANGUAGES):
        amounts[language] = 1.0
    for turn in range(3):
        total = 1e-9
        for language in range(e.LANGUAGES):
            total += amounts[language]
        for language in range(e.LANGUAGES):
            shares[language], amounts[language] = amounts[language] / total + _SCARCE, 0.0
        for place in range(size):
            first, times = terms[place * e.TERM + e.ENTRY], terms[place * e.TERM + e.COUNT]
            values[place], chosen[place] = 0.0, entries[first]
            if times <= 0:
                continue
            end, likelihood, most = first, 0.0, 0.0
            while end < count and (entries[end] ^ entries[first]) >> uint64(e.FINGERPRINT) == 0:
                share = shares[field(entries[end], e.LANGUAGE, e.ROLE)]
                own = (share * share if turn else share) * frequencies[field(entries[end], e.COST, e.LANGUAGE)]
                if own > most:
                    most, chosen[place] = own, entries[end]
                likelihood += own
                end += 1
            amount, language = times * terms[place * e.TERM + e.AMOUNT], field(chosen[place], e.LANGUAGE, e.ROLE)
            if turn == 2:
                amounts[language] += amount
                values[place] = damped(times) * (min(1.0, shares[language] / _PRESENT) if language else 1.0)
                continue
            for at in range(first, end):
                language = field(entries[at], e.LANGUAGE, e.ROLE)
                own = shares[language] * frequencies[field(entries[at], e.COST, e.LANGUAGE)]
                amounts[language] += amount * own * (shares[language] if turn else 1.0) / likelihood
    best = 0
    for language in range(e.LANGUAGES):
        best = language if amounts[language] > amounts[best] else best
    return best


@inlined
def row_of(entry: Any, rows: int) -> int:
    return min(field(entry, e.ROW, e.EXTENDS), rows - 1)


@inlined
def strength_of(entry: Any) -> float:
    return float(field(entry, e.STRENGTH, e.COST) * (1 / (e.LEVELS - 1)))


def add_rows(weights: I8, rows: int, width: int, chosen: U64, values: F64, sums: F64, size: int) -> int:
    """sums[column] is the sum of value * strength * weights[row, column]. The sum of their squares follows."""
    for column in range(width + 1):
        sums[column] = 0
    for place in range(size):
        value, first = values[place] * strength_of(chosen[place]), row_of(chosen[place], rows) * width
        if value:
            sums[width] += value * value
            for column in range(width):
                sums[column] += value * weights[first + column]
    return size


def add_roles(roles: F32, width: int, telling: F64, chosen: U64, values: F64, sums: F64, size: int) -> int:
    """The same for the few terms that have a role. A word that is common in its language is less `telling`.

    A second set of sums follows, in which each term counts once however often it occurs.
    """
    for column in range(2 * width):
        sums[column] = 0
    for place in range(size):
        role = field(chosen[place], e.ROLE, e.ROW)
        if role:
            for column in range(width):
                weight = telling[field(chosen[place], e.COST, e.LANGUAGE)] * roles[role * width + column]
                sums[column] += weight * values[place]
                sums[width + column] += weight * min(values[place], 1.0)
    return size


def strongest(
    weights: I8, rows: int, width: int, chosen: U64, values: F64, strengths: F64, clues: I32, by_role: F32,
    column: int, size: int,
) -> int:  # fmt: skip
    """Write the places of the terms that did most for a column, those with a role first, and return their number."""
    for at in range(CLUES):
        strengths[at] = 0.0
    for place in range(size):
        weight = strength_of(chosen[place]) * weights[row_of(chosen[place], rows) * width + column]
        rank(clues, strengths, place, values[place] * (weight + 256 * by_role[field(chosen[place], e.ROLE, e.ROW)]))
    found = 0
    while found < CLUES and strengths[found] > _FAINT * strengths[0]:
        found += 1
    return found


KERNELS = (split, chain, match, resolve, add_rows, add_roles, strongest, spell)
