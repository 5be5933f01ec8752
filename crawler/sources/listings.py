"""A directory's category pages, in the classic, 2016 and Curlie layouts. Nothing here does I/O."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import parse_qs, quote, unquote_to_bytes, urljoin, urlsplit

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from classifier.domains import bare
from classifier.page import MAX_PAGE_BYTES, TooComplex, parse
from crawler.sites import Entry, web_url
from crawler.sources.categories import TOP_LEVELS, from_path, is_page_file, levels_of, spelt, without_index

# The last three mark a category that has nothing in it.
_LAYOUT = (
    "ul.directory-url, ul.directory.dir-col, div.site-item .site-title, #subcategories-section, "
    "ul.navigate > li.last, div.current-cat, #site-list-content"
)
_SITES = "ul.directory-url > li, div.site-item"
_SUBCATEGORIES = "ul.directory.dir-col a[href], #subcategories-section div.cat-item > a[href]"
_ASIDES = ".see-also, .alt-language, .site-flag, div.flag"
_TITLE = re.compile(r"(?:DMOZ|Open Directory(?: Project)?|Curlie|ODP)\s+[-–]\s+(.+)", re.I)
_ARCHIVED = re.compile(r"^(?:https?://web\.archive\.org)?/web/\d{4,14}[a-z_]*/(?=\w+://)")


class UnknownLayout(ValueError):
    """A page that is not a category page. The message says what to do."""


class UnreadablePage(UnknownLayout):
    """A page past the parser's limits, whose listings would be lost."""


class CategoryPage(Struct, frozen=True):
    category: str
    entries: list[Entry]
    subcategories: list[str]  # canonical URLs within the branch


def read_category(body: bytes, content_type: str, url: str, root: str) -> CategoryPage:
    """What the page at `url` lists, in a walk that began at `root`. Raises `UnknownLayout`."""
    if not body.strip():
        raise UnknownLayout(
            f"{url} answered with an empty page, which is how Curlie turns away a crawler that it has banned: "
            "stop, and harvest from its dump instead."
        )
    tree = _category_tree(body, content_type, url)
    category = _category(tree, levels_of(urlsplit(url).path))
    found = dict.fromkeys(_subcategories(tree, url, category))
    inside = [link for link in found if within(link, root) and not within(url, link)]
    return CategoryPage(category, list(_entries(tree, category, url)), inside)


def read_saved(body: bytes, name: str, levels: Sequence[str]) -> CategoryPage:
    """What a saved page lists. `levels` are the folders that it lies in, for a page that does not name its category."""
    tree = _category_tree(body, "", name)
    category = _category(tree, levels)
    return CategoryPage(category, list(_entries(tree, category, name)), [])


def canonical(url: str) -> str:
    """One spelling for all the URLs of a category. Raises ValueError for what is not a web URL."""
    parsed = web_url(url.strip())
    folders = filter(None, without_index(parsed.pathname).split("/"))
    path = "".join("/" + quote(unquote_to_bytes(folder), safe="!$&'()*+,;=:@") for folder in folders)
    return parsed.origin + path + ("" if is_page_file(path) else "/")


def within(url: str, root: str) -> bool:
    """Whether a URL is the category `root` or lies below it."""
    try:
        place, branch = _place(url), _place(root)
    except ValueError:
        return False
    return place[: len(branch)] == branch


def _place(url: str) -> list[str]:
    parsed = web_url(url)
    levels = levels_of(parsed.pathname)
    return [bare(parsed.host), *levels[levels[:1] == ["en"] :]]


def _category_tree(body: bytes, content_type: str, name: str) -> LexborHTMLParser:
    if len(body) > MAX_PAGE_BYTES:
        raise UnreadablePage(f"{name} is larger than {MAX_PAGE_BYTES >> 20} MB, the limit for a category page.")
    try:
        tree = parse(body, content_type)
    except TooComplex as error:
        raise UnreadablePage(f"{name} cannot be read as a category page: it has {error}.") from None
    while aside := tree.css_first(_ASIDES):
        aside.decompose()
    if not tree.css_first(_LAYOUT):
        raise UnknownLayout(f"{name} is not a category page in any known layout (classic DMOZ, 2016 DMOZ or Curlie).")
    return tree


def _entries(tree: LexborHTMLParser, category: str, place: str) -> Iterator[Entry]:
    for item in tree.css(_SITES):
        link = item.css_first(".site-title a[href]") or item.css_first(".title-and-desc a[href]")
        if link := link or item.css_first("a[href]"):
            href = _ARCHIVED.sub("", _href(link))
            title, description = _text(item.css_first(".site-title a") or link), _description(item, link)
            problem = "" if re.match(r"[\w-]+[.:]", href) else "it is not a link to another site"
            yield Entry(href, place=place, problem=problem, category=category, title=title, description=description)


def _description(item: LexborNode, link: LexborNode) -> str:
    if item.tag == "li":
        return _text(item).partition(_text(link) or " - ")[2].lstrip(" -–")
    for note in item.css(".media-date"):  # "[PDF]", or a date: the dumps keep these out of the description
        note.decompose()
    return _text(item.css_first(".site-descr"))


def _subcategories(tree: LexborHTMLParser, url: str, category: str) -> Iterator[str]:
    base = tree.css_first("base[href]")
    named = [link for link in tree.css(_SUBCATEGORIES) if not _leads_across(link)]
    # A large category is divided by initial, in a bar of its own.
    initials = [link for link in tree.css("a[href]") if len(_text(link)) == 1 and not _leads_across(link)]
    for link in named + initials:
        with suppress(ValueError):
            start = urljoin(url, _href(base)) if base else url
            found = _under_prefix(canonical(urljoin(start, _href(link))), url, category)
            if len(_text(link)) != 1 or _place(found)[:-1] == _place(url):
                yield found


def _leads_across(link: LexborNode) -> bool:
    after = link.next.text() if link.next else ""
    is_shared = link.parent and link.parent.css_matches("div.cat-item") and link.parent.css_first("i.fa-share")
    return after.lstrip().startswith("@") or _text(link).endswith("@") or bool(is_shared)


def _under_prefix(link: str, url: str, category: str) -> str:
    """A mirror under a path prefix may keep the directory's links, which start from the top of the host."""
    (host, *levels), own = _place(link), category.split("/")[1:]
    if within(link, url) or host != _place(url)[0] or not own or levels[: len(own)] != own:
        return link
    folder = re.sub(r"\.html?$", "/", canonical(url))
    return canonical(folder + "/".join(map(quote, levels[len(own) :])))


def _category(tree: LexborHTMLParser, levels: Sequence[str]) -> str:
    """The path in the page's own forms and links, else in its heading, else where it lies."""
    for stated in _stated_paths(tree):
        if stated and stated != "all" and not stated.isdigit():
            return spelt(_with_world(stated.strip("/").split("/")))
    placed, headed = from_path(levels), _heading(tree)
    is_placed = bool(placed) and placed[0] in TOP_LEVELS
    if is_placed and (len(headed) < 2 or headed[0] not in TOP_LEVELS or _ends_like(placed, headed)):
        return spelt(placed)
    return spelt(headed or placed)


def _with_world(levels: list[str]) -> list[str]:
    return from_path(levels) if len(levels[0]) == 2 and levels[0].islower() else levels


def _ends_like(placed: list[str], headed: list[str]) -> bool:
    """Whether a heading is that of this path. It lacks only a language's own levels."""
    own = placed[2:] if placed[0] == "World" != headed[0] else placed
    return spelt(own) == spelt(headed)


def _stated_paths(tree: LexborHTMLParser) -> Iterator[str]:
    for option in tree.css("select[name=cat] option[value]")[-1:]:
        yield option.attributes["value"] or ""
    for link in tree.css("a[href*='/public/'][href*='cat='], a[href*='/cgi-bin/'][href*='cat=']"):
        yield parse_qs(_href(link).partition("?")[2].replace("+", "%2B")).get("cat", [""])[0]


def _heading(tree: LexborHTMLParser) -> list[str]:
    """The levels that the title shows, or else the trail of links above the listings."""
    title = _TITLE.fullmatch(_text(tree.css_first("title")))
    titled = title[1].split(": ") if title else []
    trail = [_text(step).strip(": ") for step in tree.css("ul.navigate > li a, ul.navigate > li strong")]
    if current := tree.css_first("div.current-cat"):
        trail = [*map(_text, current.css("a.breadcrumb")), current.text(deep=False)]
    return spelt(titled if len(titled) >= len(trail) else trail).split("/")[1:]


def _href(link: LexborNode) -> str:
    return (link.attributes.get("href") or "").strip()


def _text(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""
