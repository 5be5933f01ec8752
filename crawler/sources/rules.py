"""Lists with one entry on a line: plain names and URLs, and the rules of the usual filters.

Each line is recognised by itself, because people join lists of several kinds into one file.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from classifier.files.text import NOT_UTF8, Line
from crawler.sites import CANARY, Entry
from crawler.sources.logs import is_log_line
from crawler.sources.names import looks_like_site

MAX_ENTRY = 32_000
_COMMENTS = ("#", "!", "//", "```")

_NAME = r"[a-zA-Z0-9][a-zA-Z0-9_.-]*"
_COMMON = re.compile(  # the usual spelling of each format, read with one match; the first two have no syntax to show
    rf"({_NAME}[a-zA-Z]|https?://[!$-~]*[a-zA-Z0-9/])|(?:0\.0\.0\.0|127\.0\.0\.1)[ \t]({_NAME})|\|\|({_NAME})\^"
    rf'|\.({_NAME})|local=/({_NAME})/|local-zone: "({_NAME})\." always_nxdomain|(?:\*\.)?({_NAME}) CNAME \.'
)
_HOSTS_GROUP = 2
_BLANKS = " \t\xa0\u3000\u200b\ufeff\0\x1a"
_TRAILING_COMMENT = re.compile(r"\s(?:#|;|//|!\s).*")
_NO_ENTRY = re.compile(
    r"@@[|/\w.*-]|\[(?:adblock|ublock|adguard)|[-=_*]{3,}$|sep=.?$"  # exceptions, headings, rulers
    r"|[^\s/#]*#[@?$%]{0,2}#\S|[^\s/$]*\$\$\w+\["  # adblock rules that hide a part of a page
    r"|server:$|\$(?:ttl|origin)\s|(?:\S+\s+){0,3}(?-i:SOA|NS)\s",
    re.I,
)
_HOSTS = re.compile(r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*(?:%\w+)?)\s+(\S.*)", re.I)
_OWN_MACHINE = re.compile(r"localhost\d?(?:\.localdomain\d?)?|local|broadcasthost|ip6-[a-z]+|0\.0\.0\.0", re.I)
_UNBLOCKING_ZONES = {"transparent", "always_transparent", "typetransparent", "nodefault", "inform", "noview"}
_PARTIAL_RULE = re.compile(r"(?:^|,)(?:domain|from|denyallow|client|removeparam|csp|redirect-rule)\b")


class _NotASite(ValueError):
    pass


def read_rules(lines: Iterable[Line], name: str) -> Iterator[Entry]:
    common, own_machine = _COMMON.fullmatch, _OWN_MACHINE.fullmatch
    in_brackets = False  # a zone's SOA record may run over several lines
    for number, line in lines:
        if not line:
            continue
        if in_brackets:
            in_brackets = ")" not in line and not looks_like_site(line)
            if in_brackets or ")" in line:
                continue
        if match := common(line):
            kind = match.lastindex or 0
            target = match[kind]
            if target != CANARY and not (kind == _HOSTS_GROUP and own_machine(target)):
                yield Entry(target, line if kind > _HOSTS_GROUP else "", f"{name}, line {number}")
        else:
            in_brackets = "SOA" in line and "(" in line and ")" not in line
            yield from entries_in(line, f"{name}, line {number}")


def entries_in(line: str, place: str) -> list[Entry]:
    """What one line, or one cell of a table, lists."""
    text = trimmed(line)
    if not text:
        return []
    if len(text) > MAX_ENTRY:
        return [Entry(place, place=place, problem=f"it is longer than {MAX_ENTRY:,} characters")]
    if is_log_line(text):  # its URL must go no further
        return [Entry(place, place=place, problem="it is a line of a log, in a file that is not one")]
    if "\ufffd" in text:
        return [Entry(text, "", place, problem=f"it {NOT_UTF8}")]
    try:
        targets, rank = _targets(text)
    except _NotASite as problem:
        return [Entry(text, "", place, problem=str(problem))]
    is_hosts_line = len(targets) > 1 or _HOSTS.fullmatch(text)
    return [
        Entry(target, "" if is_hosts_line or target == text else text, place, rank)
        for target in targets
        if target.lower().rstrip(".") != CANARY
    ]


def trimmed(line: str) -> str:
    """A line less its comment, its padding and the separators of empty cells. Empty if it lists nothing."""
    text = line.strip(_BLANKS)
    if text.startswith(_COMMENTS):
        return ""
    if text.startswith(";") and not any(map(looks_like_site, text.replace('"', "").split(";"))):
        return ""  # a zone's comment, and not a sheet's row whose first cell is empty
    text = _TRAILING_COMMENT.sub("", text).strip(_BLANKS + ",;")
    if text[:1] + text[-1:] in ('""', "''", "<>", "“”", "``"):
        text = text[1:-1].strip(_BLANKS)
    return "" if not text.strip('",;\t') or _NO_ENTRY.match(text) else text


def is_rule(text: str) -> bool:
    """Whether a trimmed line is in some filter's syntax."""
    return any(pattern.fullmatch(text) for pattern, _ in _SYNTAXES)


def _targets(text: str) -> tuple[list[str], int | None]:
    for pattern, read in _SYNTAXES:
        if match := pattern.fullmatch(text):
            return [_without_wildcard(target) for target in read(match)], None
    if item := re.fullmatch(r"(?:(\d{1,12})(?:[.)]?\s+|\s*[,;]\s*)|[-*•]\s+)(\S+\.\S+)", text):
        return [_without_wildcard(item[2])], int(item[1]) if item[1] else None
    if re.fullmatch(r"\d+(?:\.\d+){0,2}", text):  # a browser would take it for an address
        raise _NotASite("it is a number, not a site")
    if not looks_like_site(text):
        sites = [cell for cell in re.split(r"[,;\t]", text) if looks_like_site(cell.strip(' "'))]
        if len(sites) == 1:  # beside a note
            text = sites[0].strip(' "')
    if sum(map(looks_like_site, re.split(r"[,;]?\s+", text))) > 1:
        raise _NotASite("it holds several sites; put each on a line of its own")
    return [_without_wildcard(text.partition("\t")[0].strip() if "://" in text else text)], None


def _without_wildcard(target: str) -> str:
    """`*.example.com`, and Squid's `.example.com`, stand for the site and all below it."""
    return re.sub(r"^\*?\.(?=[^./])", "", target)


def _hosts(match: re.Match[str]) -> list[str]:
    return [name for name in match[1].partition("#")[0].split() if not _OWN_MACHINE.fullmatch(name.rstrip("."))]


def _adblock(match: re.Match[str]) -> list[str]:
    pattern, _, options = match[1].partition("$")
    target = pattern.rstrip("|").removesuffix("^").removeprefix("*.")
    if "badfilter" in options:
        return []
    if _PARTIAL_RULE.search(options):
        raise _NotASite("it is a rule that applies only to some requests")
    if "*" in target or "^" in target or "." not in target.strip("."):
        raise _NotASite("it is a pattern, not a site")
    return [target]


def _dnsmasq(match: re.Match[str]) -> list[str]:
    forwards = match[1] != "address" and match[3]
    return [] if forwards else [name for name in match[2].split("/") if name not in ("", "#")]


def _unbound_zone(match: re.Match[str]) -> list[str]:
    return [] if match[2] in _UNBLOCKING_ZONES else [match[1].removesuffix(".")]


def _unbound_data(match: re.Match[str]) -> list[str]:
    return [match[1].removesuffix(".")]


def _rpz(match: re.Match[str]) -> list[str]:
    return [] if match[2].lower().startswith("rpz-passthru") else [match[1]]


_SYNTAXES: list[tuple[re.Pattern[str], Callable[[re.Match[str]], list[str]]]] = [
    (_HOSTS, _hosts),
    (re.compile(r"\|\|?([^\s|]\S*)"), _adblock),
    (re.compile(r"(local|address|server)\s*=\s*/(.*)/([^/]*)"), _dnsmasq),
    (re.compile(r'local-zone:\s*"?([^"\s]+)"?\s+(\w+)'), _unbound_zone),
    (re.compile(r"""local-data:\s*["']([^"'\s]+)\s.*"""), _unbound_data),
    (re.compile(r"(\S+)\s+(?:\d+\s+)?(?:IN\s+)?(?:CNAME|A|AAAA)\s+(\S*[.:]\S*)"), _rpz),
]
