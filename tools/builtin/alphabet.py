"""What each character is to the built-in model: as to any model, but with more spellings of a word made one."""

import gzip
import unicodedata
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from classifier.kernels.entries import NARROW, SYLLABLE
from classifier.kernels.layout import LETTER, TABLE_SIZE, UNSPACED
from classifier.model.tokens import Array
from tools.build_characters import entry, for_words

_ALIKE = dict(zip("ёЁşŞţŢأإآٱيىكة", ["е", "е", "ș", "ș", "ț", "ț", *"ااااییکه"], strict=True))


@cache
def characters() -> Array:
    table = [for_words(chr(code)) for code in range(TABLE_SIZE)]
    for code in (*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)):
        table[code] += (NARROW - UNSPACED) * (table[code] & 15 == UNSPACED)
    table[0xAC00:0xD7A4] = [SYLLABLE] * (0xD7A4 - 0xAC00)
    for code in range(0x386, 0x3CF):  # Greek capitals are written without accents
        if table[code] & 15 == LETTER:
            table[code] = entry(LETTER, chr(code), unicodedata.normalize("NFD", chr(code))[0].casefold())
    for character, usual in _ALIKE.items():
        table[ord(character)] = entry(LETTER, character, unicodedata.normalize("NFD", usual))
    mapping = gzip.decompress((files("wordfreq") / "data/_chinese_mapping.msgpack.gz").read_bytes())
    for code, simplified in msgspec.msgpack.decode(mapping).items():
        if code < TABLE_SIZE and table[code] & 15 == UNSPACED:
            table[code] = entry(UNSPACED, chr(code), simplified)
    return np.array(table, np.uint64)
