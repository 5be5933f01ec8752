import os
import shutil
import subprocess
import sys
import unicodedata

import pytest

from classifier import Document
from classifier.kernels.layout import TEXT
from classifier.model.tokens import BLOCK, Reading, Tokeniser, groups_of
from tests.support import ROOT


def words(text, reading=Reading.ZONES):
    keys = Tokeniser(reading).features(Document(text))
    return keys[groups_of(keys) == TEXT].tolist()


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Casino, POKER!", "casino poker"),
        ("STRASSE ΟΔΟΣ ПРИВЕТ İSTANBUL", "straße οδος привет istanbul"),
        ("ca\xadsi\u200dno", "casino"),
        ("ｃａｓｉｎｏ 𝐩𝐨𝐤𝐞𝐫 ﬁsh ٤٢", "casino poker fish 42"),
        ("café Việt 한국어", unicodedata.normalize("NFD", "café Việt 한국어")),
        ("كَتَبَ", "كتب"),
        ("日本語です", "日本 本語 語で です"),
        ("abc日本x語", "abc 日本 x 語"),
        ("น้ำดี", "น้ ้ำ ำด ดี".replace("ำ", "\u0e4d")),
        ("a\ud800b😀c\0d", "a b c d"),
    ],
)
def test_spellings_that_read_the_same(text, same):
    assert words(text) == words(same) != []


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("किताब कातिब कीताब", 3),
        ("مرحبا بالعالم", 2),
        ("cafe café cafè", 3),
        ("ab ba aab abb", 4),
        ("𠀀𠀁𠀂", 2),
        ("… —", 0),
    ],
)
def test_words_that_stay_whole_and_apart(text, count):
    assert len(words(text)) == len(set(words(text))) == count


def test_the_papers_keep_dollars_and_hashes():
    assert words("Don't pay $50,000.00 #EE00ee_x", Reading.PAPERS) == words(
        "don t pay $50 000 00 #ee00ee x", Reading.PAPERS
    )
    assert len(set(words("50 $50 #50 ss ß", Reading.PAPERS))) == 5


@pytest.mark.parametrize("unit", ["a ", "語", "a語", "語a", "a語b ", "1 ", "1語", "ﬃﬃﬃ "])
def test_the_densest_text_fits_the_buffers(unit):
    tokeniser = Tokeniser(Reading.FORMS)
    for text, zone in Document(*[unit * BLOCK] * 5).zones():
        assert 0 < max(found for _, found in tokeniser.read(text, zone)) <= len(tokeniser.keys)


@pytest.mark.slow
def test_a_read_only_installation_compiles_once_and_then_needs_no_numba(tmp_path):
    shutil.copytree(ROOT / "classifier", tmp_path / "classifier", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "classifier/kernels/__pycache__").touch()  # not even root can write in there
    code = "import classifier, sys; print(classifier.Scorer().score('cheap hotels and flights').label, *sys.modules)"
    options = {"cwd": tmp_path, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}, "text": True}

    def run():
        label, *modules = subprocess.check_output([sys.executable, "-c", code], **options).split()
        return label, {"numba", "scipy", "sklearn"} & set(modules)

    assert "numba" in run()[1]
    assert run() == ("travel", set())
    cached = min((tmp_path / "cache/bayescrawl").glob("verdict-*"))
    cached.write_bytes(cached.read_bytes()[:-100])
    assert run()[0] == "travel"
