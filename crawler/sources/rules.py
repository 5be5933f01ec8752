"""Lists with one entry on a line: plain names and URLs, and the rules of the usual filters.

Each line is recognised by itself, because people join lists of several kinds into one file. Its entries say what it
does to them: see `Effect`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from classifier.files.text import NOT_UTF8, Line
from crawler.sites import CANARY, Effect, Entry
from crawler.sources.logs.lines import is_log_line
from crawler.sources.names import looks_like_site

MAX_ENTRY = 32_000
_COMMENTS = ("#", "!", "//", "```")

_NAME = r"[a-zA-Z0-9][a-zA-Z0-9_.-]*"
_URL = r"https?://[!$-+\--:<-{}~]*[a-zA-Z0-9/]"  # with no mark that may part two cells or start a comment
_COMMON = re.compile(  # the usual spelling of each format, read with one match; the first two have no syntax to show
    rf"({_NAME}[a-zA-Z]|{_URL})|(?:0\.0\.0\.0|127\.0\.0\.1)[ \t]({_NAME})|\|\|({_NAME})\^"
    rf'|\.({_NAME})|local=/({_NAME})/|local-zone: "({_NAME})\." always_nxdomain|({_NAME}) CNAME \.'
    rf"|\*\.({_NAME}) CNAME \."
)
_HOSTS_GROUP, _WILDCARD_GROUP = 2, 8
_BLANKS = " \t\xa0\u3000\u200b\ufeff\0\x1a"
_TRAILING_COMMENT = re.compile(r"\s(?:#|;|//|!\s).*")
_NO_ENTRY = re.compile(
    r"\[(?:adblock|ublock|adguard)|[-=_*]{3,}$|sep=.?$"  # headings, rulers
    r"|[^\s/#]*#[@?$%]{0,2}#\S|[^\s/$]*\$\$\w+\["  # adblock rules that hide a part of a page
    r"|server:$|\$(?:ttl|origin)\s|(?:\S+\s+){0,3}(?-i:SOA|NS)\s",
    re.I,
)
_HOSTS = re.compile(r"(\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*(?:%\w+)?)\s+(\S.*)", re.I)
_OWN_MACHINE = re.compile(r"localhost\d?(?:\.localdomain\d?)?|local|broadcasthost|ip6-[a-z]+|0\.0\.0\.0", re.I)
# Answers that lead nowhere. Any other address may be a real server's, so the line is a mapping.
_NOWHERE = re.compile(r"0|0\.0\.0\.0|127\.0\.[01]\.[01]|0*:[0:]*:0*1?|#|")
_UNBLOCKING_ZONES = {"transparent", "always_transparent", "typetransparent", "nodefault", "inform", "noview"}
_PARTIAL_ZONES = {"redirect", "inform_redirect", "block_a", "block_aaaa"}  # a redirect's local-data line decides
_HARMLESS_OPTIONS = {"important", "badfilter", "reason", "match-case", "network", ""}
_WHOLE_SITE_OPTIONS = {"all", "document", "doc"}  # these stop the page itself, whichever other types are named
_REQUEST_TYPES = {
    "popup", "subdocument", "frame", "script", "image", "stylesheet", "css", "font", "media", "object", "other", "ping",
    "xmlhttprequest", "xhr", "websocket",
}  # fmt: skip
_NOT_ABOUT_THE_SITE = {"domain", "from", "denyallow", "client", "removeparam", "csp", "redirect-rule"}


class _NotASite(ValueError):
    pass


class _Rule(NamedTuple):
    targets: list[str]
    effect: Effect = Effect.BLOCKS
    rank: int | None = None
    problem: str = ""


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
            if kind == _WILDCARD_GROUP:
                yield Entry(target, line, f"{name}, line {number}", effect=Effect.NEITHER)
            elif target != CANARY and not (kind == _HOSTS_GROUP and own_machine(target)):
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
        targets, effect, rank, problem = _rule(text)
    except _NotASite as error:
        return [Entry(text, "", place, problem=str(error))]
    is_hosts_line = len(targets) > 1 or _HOSTS.fullmatch(text)
    return [
        Entry(target, "" if is_hosts_line or target == text else text, place, rank, problem=problem, effect=effect)
        for target in map(_without_wildcard, targets)
        if target.lower().rstrip(".") != CANARY
    ]


def adblock_options(entry: Entry) -> dict[str, str]:
    """What follows the `$` of the rule that an entry came from."""
    return _options(entry.input.partition("$")[2])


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


def _rule(text: str) -> _Rule:
    for pattern, read in _SYNTAXES:
        if match := pattern.fullmatch(text):
            return read(match)
    if item := re.fullmatch(r"(?:(\d{1,12})(?:[.)]?\s+|\s*[,;]\s*)|[-*•]\s+)(\S+\.\S+)", text):
        return _Rule([item[2]], rank=int(item[1]) if item[1] else None)
    if re.fullmatch(r"\d+(?:\.\d+){0,2}", text):  # a browser would take it for an address
        raise _NotASite("it is a number, not a site")
    if not looks_like_site(text):
        sites = [cell for cell in re.split(r"[,;\t]", text) if looks_like_site(cell.strip(' "'))]
        if len(sites) == 1:  # beside a note
            text = sites[0].strip(' "')
    if sum(map(looks_like_site, re.split(r"[,;]?\s+", text))) > 1:
        raise _NotASite("it holds several sites; put each on a line of its own")
    return _Rule([text.partition("\t")[0].strip() if "://" in text else text])


def _without_wildcard(target: str) -> str:
    """`*.example.com`, and Squid's `.example.com`, stand for the site and all below it."""
    return re.sub(r"^\*?\.(?=[^./])", "", target)


def _answering(address: str) -> Effect:
    return Effect.BLOCKS if _NOWHERE.fullmatch(address) else Effect.NEITHER


def _hosts(match: re.Match[str]) -> _Rule:
    names = [name for name in match[2].partition("#")[0].split() if not _OWN_MACHINE.fullmatch(name.rstrip("."))]
    return _Rule(names, _answering(match[1]))


def _options(text: str) -> dict[str, str]:
    return {name.strip("_"): value for name, _, value in (item.partition("=") for item in text.lower().split(","))}


def _covers_every_request(options: dict[str, str]) -> bool:
    limits = options.keys() - _HARMLESS_OPTIONS
    if limits & _WHOLE_SITE_OPTIONS:
        limits -= _WHOLE_SITE_OPTIONS | _REQUEST_TYPES
    if answer := options.get("dnsrewrite"):  # a code, an address, or code;type;address
        code, address = answer.partition(";")[0], answer.rpartition(";")[2]
        if code in ("nxdomain", "refused", "servfail") or (address and _NOWHERE.fullmatch(address)):
            limits.remove("dnsrewrite")
    return not limits


def _adblock(match: re.Match[str]) -> _Rule:
    is_exception = match[0].startswith("@@")
    pattern, _, rest = match[1].partition("$")
    options = _options(rest)
    target = pattern.rstrip("|").removesuffix("^").removesuffix("/*")
    name = target.removeprefix("*.")
    is_pattern = "*" in name or "^" in name or name.startswith("/") or "." not in name.strip(".")
    is_whole = _covers_every_request(options) and name == target and not re.match(r"[^/]*:\d", name)
    if is_exception or "badfilter" in options:
        effect = Effect.CANCELS if "badfilter" in options else Effect.EXCEPTS
        return _Rule([name] if is_whole and not is_pattern else [], effect)
    if options.keys() & _NOT_ABOUT_THE_SITE:
        return _Rule([name], Effect.NEITHER, problem="it is a rule that applies only to some requests")
    if is_pattern:
        return _Rule([name], Effect.NEITHER, problem="it is a pattern, not a site")
    return _Rule([name], Effect.BLOCKS if is_whole else Effect.NEITHER)


def _dnsmasq(match: re.Match[str]) -> _Rule:
    names = [name for name in match[2].split("/") if name not in ("", "#")]
    if match[1] == "address" or not match[3]:
        return _Rule(names, _answering(match[3]))
    return _Rule(names if match[3] == "#" else [], Effect.EXCEPTS)  # the usual servers, or else a forwarder


def _unbound_zone(match: re.Match[str]) -> _Rule:
    if match[2] in _UNBLOCKING_ZONES:
        return _Rule([match[1].removesuffix(".")], Effect.EXCEPTS)
    return _Rule([match[1].removesuffix(".")], Effect.NEITHER if match[2] in _PARTIAL_ZONES else Effect.BLOCKS)


def _unbound_data(match: re.Match[str]) -> _Rule:
    return _Rule([match[1].removesuffix(".")], _answering(match[2]))


def _rpz(match: re.Match[str]) -> _Rule:
    name, answer = match[1], match[2].lower()
    is_wildcard = name.startswith("*.")  # this leaves the name itself to another record
    if answer.startswith("rpz-passthru"):
        return _Rule([] if is_wildcard else [name], Effect.EXCEPTS)
    effect = Effect.BLOCKS if answer in (".", "*.", "rpz-drop.") else _answering(answer)
    return _Rule([name], Effect.NEITHER if is_wildcard else effect)


_SYNTAXES: list[tuple[re.Pattern[str], Callable[[re.Match[str]], _Rule]]] = [
    (_HOSTS, _hosts),
    (re.compile(r"(?:@@\|{0,2}|\|\|?|(?=[\w.-]+(?:\^|\^?\$[a-z~]\S*)$))([^\s|]\S*)"), _adblock),
    (re.compile(r"(local|address|server)\s*=\s*/(.*)/([^/]*)"), _dnsmasq),
    (re.compile(r'local-zone:\s*"?([^"\s]+)"?\s+(\w+)'), _unbound_zone),
    (re.compile(r"""local-data:\s*["']([^"'\s]+)\s(?:.*\s)?([^"'\s]+)["']*"""), _unbound_data),
    (re.compile(r"(\S+)\s+(?:\d+\s+)?(?:IN\s+)?(?:CNAME|A|AAAA)\s+(\S*[.:]\S*)"), _rpz),
]
