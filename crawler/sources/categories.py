"""Category paths as the dumps spell them: from `Top/`, with underscores, no escapes and no trailing slash."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from urllib.parse import unquote, urlsplit

TOP_LEVELS = frozenset({
    "Adult", "Arts", "Business", "Computers", "Games", "Health", "Home", "Kids_and_Teens", "News", "Recreation",
    "Reference", "Regional", "Science", "Shopping", "Society", "Sports", "World",
})  # fmt: skip

# Curlie serves Top/World/Deutsch as /de/.
_WORLDS = {
    "ca": "Català", "cs": "Česky", "da": "Dansk", "de": "Deutsch", "es": "Español", "fi": "Suomi", "fr": "Français",
    "hu": "Magyar", "it": "Italiano", "ja": "Japanese", "nl": "Nederlands", "no": "Norsk", "pl": "Polski",
    "pt": "Português", "ro": "Română", "ru": "Russian", "sv": "Svenska", "tr": "Türkçe", "zh": "Chinese_Simplified",
}  # fmt: skip
_INDEX = re.compile(r"(?:^|/)(?:index|default)\.\w{3,4}$", re.I)
_PAGE_ENDING = re.compile(r"\.html?$", re.I)


def spelt(levels: Iterable[str]) -> str:
    names = [name for level in levels if (name := "_".join(level.split()))]
    return unicodedata.normalize("NFC", "/".join(["Top", *names[names[:1] in (["Top"], ["top"], ["TOP"]) :]]))


@lru_cache(4096)
def typed(text: str) -> str:
    """A category as people write one: `Top/Arts/`, `Arts: Music`, `Arts > Music`, `Arts/*`, or its page's URL."""
    text = text.strip()
    if re.match(r"https?://|(?:www\.)?(?:curlie|dmoz)\.org/", text, re.I):
        return spelt(from_path(levels_of(urlsplit(text if "://" in text else f"//{text}").path)))
    return spelt(re.split(r"[/\\>]|:\s", unquote(text).removeprefix("/en/").rstrip("*")))


def without_index(path: str) -> str:
    return _INDEX.sub("/", path)


def is_page_file(path: str) -> bool:
    return bool(_PAGE_ENDING.search(path))


def levels_of(path: str) -> list[str]:
    """The folders that a URL's path stands for: `/Arts/Music/index.html` and `/Arts/Music.html` are the same two."""
    folders = _PAGE_ENDING.sub("", without_index(path)).split("/")
    return [unicodedata.normalize("NFC", unquote(folder)) for folder in folders if folder]


def from_path(levels: Sequence[str]) -> list[str]:
    """The category's part of a path, less a mirror's prefix and the language."""
    if levels and levels[0] in _WORLDS and not {"Computers", "World"}.intersection(levels[1:2]):
        return ["World", _WORLDS[levels[0]], *levels[1:]]
    start = next((at for at, level in enumerate(levels) if level in TOP_LEVELS), None)
    if start is None:
        start = next((at + 1 for at, level in enumerate(levels) if level in ("en", "Top")), 0)
    return list(levels[start:])
