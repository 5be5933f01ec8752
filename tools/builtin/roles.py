"""Mark the terms that bear on `adult` and `gambling`, from the model-written lists of each language."""

import re
import unicodedata
from dataclasses import replace
from hashlib import sha256

import numpy as np

from classifier.kernels import entries as e
from classifier.model.dictionary import ROLES, keys_of
from classifier.model.tokens import Array
from tools.builtin.alphabet import characters
from tools.builtin.english import UNLISTED, English
from tools.builtin.lists import GUARDED, listed, read
from tools.builtin.projection import Entries, looked_up
from tools.builtin.vocabulary import JUDGED

NEUTRAL = len(ROLES) + 1  # a term's role for one label is 0 for none, then each of ROLES, then this
_BASE = NEUTRAL + 1
_NARRATIVE = _BASE ** len(GUARDED)  # a role of its own, after every pair of those
_PREFIXES = {"ar": ["ال", "و", "ب", "ل", "وال", "بال", "لل"], "he": ["ה", "ו", "ב", "ל", "מ", "וה"]}
_TYPICAL = {
    "adult": {"trade": ("porn", 1.0), "subject": ("erotic", 0.6)},
    "gambling": {"trade": ("sportsbook", 1.0), "subject": ("roulette", 0.5)},
}
_LOAN = 4  # an English term keeps its role in a language that uses it no more than so many times as often
_SHORTEST_UNACCENTED = 6


def _spellings(term: str, language: str) -> list[str]:
    """Other ways in which pages write a term."""
    if language in _PREFIXES:
        return [prefix + term for prefix in _PREFIXES[language] if len(term) > 3]
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", term)).translate(str.maketrans("đł", "dl"))
    if bare.isascii() and bare != term and len(bare) >= _SHORTEST_UNACCENTED:
        return [bare]
    return [term.replace(" ", "")] * (language == "ko") + [term.replace("\u200c", " ")] * (language == "fa")


def _terms(language: str, common: set[int]) -> tuple[list[str], Array, Array]:
    """A language's terms with their keys and roles. Another spelling is left out if it is itself a `common` word."""
    roles: dict[int, list[int]] = {}
    names: dict[int, str] = {}
    for place, lists in enumerate(listed(language).values()):
        others = {
            role: [form for term in terms for form in _spellings(term, language)] for role, terms in lists.items()
        }
        for taken, source in ((common, others), (set(), lists)):
            for role, terms in source.items():
                for term, key in zip(terms, keys_of(terms, characters()).whole.tolist(), strict=True):
                    if key and key not in taken:
                        names[key] = term
                        roles.setdefault(key, [0, 0])[place] = ROLES.index(role) + 1 if role in ROLES else NEUTRAL
    return list(names.values()), np.array(list(names), np.uint64), np.array([roles[key] for key in names]) @ (1, _BASE)


def with_roles(entries: Entries) -> tuple[Entries, Array, Array]:
    """The entries with those added that only the lists have, each one's role, and the endings of the new terms."""
    parts, roles, endings = [], [], []
    english = entries.only(entries.languages == 0)
    _, loans, loan_roles = _terms("en", set())
    for number in range(entries.languages.max() + 1):
        own = entries.only(entries.languages == number)
        role = np.zeros(len(own.keys), int)
        if number < len(JUDGED):
            common = set() if JUDGED[number] in _PREFIXES else set(own.keys[own.frequencies > 1e-5].tolist())
            terms, keys, own_roles = _terms(JUDGED[number], common)
            new = np.flatnonzero(~np.isin(keys, own.keys))
            added = [terms[n] for n in new]
            endings.append(keys_of(added, characters()).endings)
            own = Entries.joined([own, _new_entries(added, keys[new], number, Entries.joined([own, english]))])
            is_loan = own.frequencies < _LOAN * np.maximum(looked_up(own.keys, english.keys, english.frequencies), 1e-6)
            role = looked_up(own.keys, keys, own_roles)
            role = np.where(role, role, looked_up(own.keys, loans, loan_roles) * is_loan)
            narrative = keys_of(read("narrative")[JUDGED[number]].split(), characters()).whole
            role[np.isin(own.keys, narrative) & (role == 0)] = _NARRATIVE
        parts.append(own)
        roles.append(role)
    keys, affix_roles = affix_table()[: len(_affixes()), e.AFFIX_KEY], np.array(list(_affixes().values()))
    nothing = np.zeros(len(keys), int)
    parts.append(Entries(keys, nothing, nothing + UNLISTED, nothing, nothing))
    roles.append(affix_roles)
    return Entries.joined(parts), np.concatenate(roles), np.unique(np.concatenate(endings))


def with_typical_rows(entries: Entries, roles: Array, words: English) -> Entries:
    """The encoder knows little slang, and confuses anatomy with pornography. So the lists overrule it."""
    rows, strengths = entries.rows.copy(), entries.strengths.copy()
    for place, label in enumerate(GUARDED):
        role, weights = roles // _BASE**place % _BASE, words.weights[:, words.labels.index(label)]
        for name, (term, strength) in _TYPICAL[label].items():
            weaker = (role == ROLES.index(name) + 1) & (
                weights[rows] * strengths < weights[words.rows[term]] * strength
            )
            rows[weaker], strengths[weaker] = words.rows[term], strength
        strengths[(role == NEUTRAL) & (weights[rows] > 0)] = 0
    return replace(entries, rows=rows, strengths=strengths)


def _new_entries(terms: list[str], keys: Array, language: int, known: Entries) -> Entries:
    """A term replaces its words, so it takes the row of the strongest, or of its stem."""
    owners = np.array([n for n, term in enumerate(terms) for _ in term.split()])
    whole, stems, _ = keys_of([word for term in terms for word in term.split()], characters())
    ranked = np.round(known.strengths * 1000).astype(np.int64) * e.ROWS + known.rows
    found, best = looked_up(whole, known.keys, ranked), np.zeros(len(terms), np.int64)
    np.maximum.at(best, owners, np.where(found, found, looked_up(stems, known.keys, ranked)))
    return Entries(
        keys, np.full(len(keys), language), np.full(len(keys), UNLISTED), best % e.ROWS, best // e.ROWS / 1000
    )


def _affixes() -> dict[str, int]:
    return {
        affix: (ROLES.index(role) + 1) * _BASE ** GUARDED.index(label)
        for label, own in read("affixes").items()
        for role, affixes in own.items()
        for affix in affixes.split()
    }


def affix_table() -> Array:
    """Each affix has an entry of its own, under a key that no page's word has."""
    table = np.zeros((e.AFFIXES, e.AFFIX), np.uint64)
    for row, affix in zip(table, _affixes(), strict=False):
        letters, at_start = affix.strip("*").encode(), affix.endswith("*")
        row[e.PATTERN], row[e.BITS] = int.from_bytes(letters, "little" if at_start else "big"), 256 ** len(letters) - 1
        row[e.AT_START], row[e.AFFIX_KEY] = at_start, int.from_bytes(sha256(affix.encode()).digest()[:8])
    return table


def role_table() -> Array:
    """For each role's number, a one in each guarded label's column for it, or in the last one."""
    numbers = np.arange(e.ROLES)[:, None]
    digits = (numbers % _BASE, numbers // _BASE)
    return np.hstack([*(digit == np.arange(1, len(ROLES) + 1) for digit in digits), numbers == _NARRATIVE]).astype(
        np.float32
    )
