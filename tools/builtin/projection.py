"""Give each language's words the rows of English words that mean much the same."""

import re
from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse

from classifier.model.dictionary import keys_of
from classifier.model.tokens import Array
from tools.builtin.alphabet import characters
from tools.builtin.english import UNLISTED, English
from tools.builtin.meanings import Meanings
from tools.builtin.neighbours import nearest, unit
from tools.builtin.vocabulary import JUDGED, LANGUAGES, frequencies

COMMON = 6_000  # so many of a language's words are all kept, each whole: they tell the language
TELLING = 22_000  # and so many of its other words and stems, those that say most of a topic
ANCHORS, NEIGHBOURS = 12_800, 10
BORROWED, STRAY = 5, 200  # a word so many times commoner in English, or in any other language, belongs to that one
FALSE_FRIEND = 8  # a word so many times commoner than its English twin has its own meaning, which the encoder misses
DOUBTFUL = 0.35  # the strength that is left to such a word, and to one so short that it turns up inside others
_SHORT = re.compile("[\u3040-\u9fff\uac00-\ud7a3]|[\u3040-\u309f]{2,3}|[\u0e00-\u0e7f]{2,3}")
_NOT_LATIN = ["ru", "uk", "el", "th", "zh", "ja", "ko", "ar", "fa", "he", "hi", "bn", "bg", "mk", "ta", "ur"]


@dataclass
class Entries:
    """Columns. An entry is one term in one language."""

    keys: Array
    languages: Array
    frequencies: Array
    rows: Array
    strengths: Array

    def only(self, wanted: Array) -> "Entries":
        return Entries(*(getattr(self, column.name)[wanted] for column in fields(self)))

    @classmethod
    def joined(cls, parts: list["Entries"]) -> "Entries":
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))


def idf(shares: Array) -> Array:
    """From 0 for a word that is on every page to 1 for a rare one."""
    return np.asarray(np.clip(np.log(5e-3 / shares) / 7, 0, 1) ** 0.75)


def looked_up(keys: Array, known: Array, values: Array) -> Array:
    """The greatest value that each key has among the `known`, or zero."""
    order = np.lexsort((values, known))
    places = order[np.searchsorted(known[order], keys, side="right") - 1]
    return np.asarray(np.where(known[places] == keys, values[places], 0))


class Words:
    """One language's own words."""

    def __init__(self, language: str) -> None:
        foreign = re.compile("[a-z]" if language in _NOT_LATIN else "[^\0-\u036f\u1e00-\u1eff]")
        shares = {word: share for word, share in frequencies(language).items() if not foreign.search(word)}
        self.language, self.words, self.shares = language, list(shares), np.array(list(shares.values()))
        self.keys, self.stems, _ = keys_of(self.words, characters())

    def drop_borrowed(self, english: "Words", greatest: tuple[Array, Array]) -> None:
        self.in_english = looked_up(self.keys, english.keys, english.shares)
        own = (self.keys > 0) & (self.shares * BORROWED > self.in_english)
        own &= (self.shares * STRAY > looked_up(self.keys, *greatest)) | (self is english) & (self.shares > 1e-5)
        self.words = [word for word, kept in zip(self.words, own, strict=True) if kept]
        self.shares, self.keys, self.stems, self.in_english = (
            column[own] for column in (self.shares, self.keys, self.stems, self.in_english)
        )


def own_words() -> list[Words]:
    languages = [Words(language) for language in LANGUAGES]
    keys, shares = np.concatenate([one.keys for one in languages]), np.concatenate([one.shares for one in languages])
    order = np.lexsort((-shares, keys))
    distinct, first = np.unique(keys[order], return_index=True)
    for words in reversed(languages):  # English last, since the others need its whole list
        words.drop_borrowed(languages[0], (distinct, shares[order][first]))
    return languages


class Projection:
    def __init__(self, english: English, meanings: Meanings, anchors: int = ANCHORS) -> None:
        self._meanings, self._anchors = meanings, meanings(english.terms[:anchors])
        self._weights = english.weights[:anchors].astype(np.float32)
        self._rough = np.linalg.lstsq(self._anchors, self._weights)[0]

    def entries(self, words: Words, whole: Array) -> Entries:
        """Of the language's short words, its stems, and those long words whose keys any language keeps `whole`."""
        alone = np.flatnonzero((words.stems == 0) | np.isin(words.keys, whole))
        stemmed = np.flatnonzero(words.stems)
        members = np.append(alone, stemmed)
        keys, groups = np.unique(np.append(words.keys[alone], words.stems[stemmed]), return_inverse=True)
        pooling = sparse.csr_array((np.sqrt(words.shares[members], dtype="f4"), (groups, members)))
        pooling.resize((len(keys), len(words.words)))
        vectors = pooling @ self._meanings(words.words) / pooling.sum(axis=1)[:, None]
        shares = np.bincount(groups, words.shares[members])
        doubtful = np.array([bool(_SHORT.fullmatch(word)) for word in words.words])
        doubtful |= (words.in_english > 1e-5) & (words.shares > FALSE_FRIEND * words.in_english)
        trust = np.linalg.norm(vectors, axis=1) * np.where(np.bincount(groups, doubtful[members]), DOUBTFUL, 1)

        worth = np.sqrt(shares) * (vectors @ self._rough).max(axis=1) ** 2
        worth[np.isin(keys, words.keys[:COMMON])] = np.inf
        kept = np.argsort(-worth, kind="stable")[: COMMON + TELLING]
        rows, strengths = self._rows(unit(vectors[kept]))
        language = np.full(len(kept), LANGUAGES.index(words.language))
        return Entries(keys[kept], language, shares[kept], rows, strengths * (trust * idf(shares))[kept])

    def _rows(self, vectors: Array) -> tuple[Array, Array]:
        """Of each vector's neighbours, the one whose weights are most like their mean, and how much of it fits."""
        near, shares, _ = nearest(vectors, self._anchors, NEIGHBOURS)
        weights, every = self._weights[near], np.arange(len(near))
        mean, lengths = np.einsum("tn,tnl->tl", shares, weights), np.linalg.norm(weights, axis=2) + 1e-6
        along = np.einsum("tl,tnl->tn", mean, weights) / lengths
        best = (np.minimum(along, lengths) * shares**0.1).argmax(axis=1)
        return near[every, best], np.clip(along / lengths, 0, 1)[every, best]


def plain_entries(words: Words) -> Entries:
    """Words that tell their language, and nothing else."""
    keys, first = np.unique(words.keys[:COMMON], return_index=True)
    nothing = np.zeros(len(keys), int)
    return Entries(keys, nothing + LANGUAGES.index(words.language), words.shares[first], nothing, nothing * 0.0)


def english_entries(english: English, words: Words) -> tuple[Entries, Array]:
    """The terms that have rows of their own, and the endings of the phrases among them."""
    shares, heads = dict(zip(words.words, words.shares, strict=True)), set(english.terms)
    terms = [term for term in english.rows if term in shares or " " in term or term in heads]
    keys, _, endings = keys_of(terms, characters())
    rows, use = np.array([english.rows[term] for term in terms]), np.array([shares.get(t, UNLISTED) for t in terms])
    entries = Entries(keys, np.zeros(len(keys), int), use, rows, idf(np.bincount(rows, use)[rows]))
    return entries.only(np.unique(keys, return_index=True)[1]), endings


def topic_entries(english: English, usual: Projection, bengali: Projection) -> tuple[Entries, Array]:
    """Every language's entries, and the endings of the terms of several tokens."""
    languages = own_words()
    own, phrase_endings = english_entries(english, languages[0])
    whole = np.unique(np.concatenate([own.keys, *(words.keys[:COMMON] for words in languages)]))
    parts, endings = [own], [phrase_endings]
    for words in languages:
        projection = bengali if words.language == "bn" else usual
        part = projection.entries(words, whole) if words.language in JUDGED else plain_entries(words)
        parts.append(part.only(~np.isin(part.keys, own.keys)) if words.language == "en" else part)
        kept = [word for word, is_kept in zip(words.words, np.isin(words.keys, part.keys), strict=True) if is_kept]
        endings.append(keys_of(kept, characters()).endings)
    return Entries.joined(parts), np.unique(np.concatenate(endings))
