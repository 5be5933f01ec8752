"""What a host's name alone suggests: logistic regression on runs of characters. docs/names.md has the method."""

import gzip
import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from classifier.domains import is_address

NAMES = Path(__file__).with_name("data") / "names.json.gz"
LABELS = ("gambling", "adult")
RUN_LENGTHS = range(2, 7)

# A mirror or a proxy often spells the real name's ending after a hyphen, which says nothing about the site.
_SPELT_ENDING = re.compile(r"-(?:com?|net|org|info|biz)(?:-[a-z]{2})?$")
_ZEROS = str.maketrans("123456789", "0" * 9)


def parts(host: str) -> list[str]:
    """The dotted parts of a host as a person reads them: punycode decoded, and each break between words a space."""
    found = []
    for part in host.split("."):
        if part.startswith("xn--"):
            with suppress(UnicodeError):
                part = part[4:].encode().decode("punycode")
        found.append(_SPELT_ENDING.sub("", part).replace("-", " ").replace("_", " "))
    return found


def runs(part: str) -> set[str]:
    """Each run of characters in a word, and the same with its digits as zeros, so that `bet365` teaches `bet247`."""
    words = {f" {word} " for word in f"{part} {part.translate(_ZEROS)}".split()}
    return {word[at : at + size] for word in words for size in RUN_LENGTHS for at in range(len(word) - size + 1)}


class Wording:
    """Words whose meaning in a name is known, and outranks whatever the weights make of their letters."""

    def __init__(self, against: list[str], neutral: list[str]) -> None:
        self._against, self._neutral = (
            re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True)))) for words in (against, neutral)
        )

    def tells_against(self, host_parts: list[str]) -> bool:
        """Whether this is the name of a help service, a lesson or a regulator."""
        text = f" {' '.join(host_parts)} "
        return bool(self._against.search(text) or self._against.search(text.replace(" ", "")))

    def without_neutral(self, part: str) -> str:
        return self._neutral.sub(" ", part)


class NameModel:
    def __init__(self, path: Path = NAMES) -> None:
        stored = json.loads(gzip.decompress(path.read_bytes()))
        self.wording = Wording(stored["against"], stored["neutral"])
        self._weights: dict[str, dict[str, int]] = stored["weights"]
        self._thresholds: dict[str, int] = stored["thresholds"]

    def label(self, host: str) -> str | None:
        if is_address(host):
            return None
        host_parts = parts(host)
        best, found = 0, None
        # Each part is judged alone, so that neither `www` nor an ending can dilute the one that speaks.
        for part in host_parts:
            features = runs(self.wording.without_neutral(part))
            for label, weights in self._weights.items():
                margin = sum(filter(None, map(weights.get, features))) - self._thresholds[label]
                if margin > best:
                    best, found = margin, label
        return None if found is None or self.wording.tells_against(host_parts) else found


@cache
def _model() -> NameModel:
    return NameModel()


def name_label(host: str) -> str | None:
    """`gambling`, `adult` or None for a host in normal form. It is grounds for suspicion, never for listing."""
    return _model().label(host)
