"""The prose in the data that a page carries in its scripts: JSON-LD, and what frameworks build the page from."""

import html
import re
from collections.abc import Iterable, Iterator

from classifier.page.notices import is_notice
from classifier.page.words import has_words

STRING = "|".join(rf"{quote}(?:[^{quote}\\]|\\.?)*+{quote}?" for quote in "\"'`")  # the last may have been cut short
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_TOKEN = re.compile(rf"({STRING}|[\w$]++)(\s*:)?|[{{}}\[\]]", re.DOTALL)
_IS_DATA = re.compile(
    r"""\A\s*[\[{]|__(?:next_f|sveltekit|remixContext|reactRouterContext|NUXT__)
    |(?:\b__[A-Za-z_]{3,40}|\b(?:window\.|var\ |let\ |const\ )\w{0,40}(?:State|STATE|Data|DATA|Props))
    \s*=\s*(?:[\[{"']|JSON)""",
    re.VERBOSE,
)
_DATA_OPENING = 600  # characters, within which a script shows that it is data
# Under these keys stand an interface's messages, code, or the words of visitors and advertisers.
_NOT_PROSE = re.compile(
    r"error|notfound|i18n|l10n|translation|locales|validation|cookie|consent|classname|css|useragent|placeholder$"
    r"|^(?:err|messages|class|styles?|query|stack|reviews?|comments?|ads?|adverts?|sponsored)$",
    re.IGNORECASE,
)
_NAMING_KEY = re.compile(r"name|title|headline|heading|slogan|keywords", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_CODE = re.compile(r"[{}=_\\<>]|\(\)|://")
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}[.,;:!?]?(?!\S)")
_SHORTEST, _SHORTEST_NAME = 4, 2  # words
_MOST = 8000  # characters
_MAX_NESTING = 2  # of data in a string


def unquoted(literal: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        return chr(int(code, 16)) if code else " " if found[3] in "nrt" else found[3]

    text = _ESCAPE.sub(character, literal[1:].removesuffix(literal[0]))
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def prose_in(scripts: Iterable[str]) -> str:
    """Each sentence or name once, in order."""
    found: dict[str, None] = {}
    room = _MOST
    for script in scripts:
        if _IS_DATA.search(script[:_DATA_OPENING]):
            for text in _prose(script, _MAX_NESTING):
                if text not in found and not is_notice(text):
                    found[text[:room]] = None
                    if (room := room - len(text)) <= 0:
                        return "\n".join(found)
    return "\n".join(found)


def _prose(data: str, nesting: int) -> Iterator[str]:
    key, depth, skipped_at = "", 0, 0
    for token in _TOKEN.finditer(data):
        text = token[0]
        if token[2]:
            key = token[1].strip("\"'")
            continue
        if text in "{[":
            depth += 1
            skipped_at = skipped_at or (depth if key and _NOT_PROSE.search(key) else 0)
        elif text in "}]":
            skipped_at, depth = 0 if skipped_at == depth else skipped_at, depth - 1
        elif not skipped_at and text[0] in "\"'`" and (" " in text or "\\u" in text or not text.isascii()):
            if _NOT_PROSE.search(key):
                pass
            elif '":' in text or '\\",\\"' in text:
                yield from _prose(unquoted(text), nesting - 1) if nesting else ()
            elif line := _as_prose(unquoted(text), _SHORTEST_NAME if _NAMING_KEY.search(key) else _SHORTEST):
                yield line
        key = ""


def _as_prose(text: str, shortest: int) -> str:
    words = html.unescape(_TAG.sub(" ", text)).split()
    line = " ".join(words)
    if not has_words(line, shortest) or len(_CODE.findall(line)) > len(words) // 30:
        return ""
    # Lists of class names are mostly hyphens and digits. Words in other scripts may hold marks, or have no spaces.
    return line if not line.isascii() or 3 * len(_PLAIN_WORD.findall(line)) >= 2 * len(words) else ""
