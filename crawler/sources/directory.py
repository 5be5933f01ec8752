"""Any harvest source on this machine, recognised by what is in it."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote

from classifier.errors import UserError
from classifier.files import Part, Source, name_of, parts
from classifier.files.text import decoded
from classifier.files.unpack import CHUNK, is_clutter, opened, peek
from crawler.sites import Entry
from crawler.sources import curlie, labelled, ut1
from crawler.sources.categories import TOP_LEVELS, levels_of
from crawler.sources.rdf import read_rdf

DMOZ = "With content from DMOZ, the Open Directory Project (dmoz.org), by its volunteer editors. Licence: CC BY 3.0."
CURLIE = (  # in the words that its licence asks for
    "With content from Curlie.org - the largest human-edited directory of the web. "
    "Contribute by submitting a website or becoming an editor. Licence: CC BY 3.0."
)
UT1 = "With content from the blacklists of Université Toulouse Capitole (dsi.ut-capitole.fr). Licence: CC BY-SA 4.0."

_HEAD = 4096
_RDF = re.compile(r"\s*<(?:.*<)?(?:\w+:)?(?:RDF[\s>]|ExternalPage\s|Topic\s)", re.S)
_TABLE_ENDING = re.compile(r"\.(?:csv|tsv|xlsx|jsonl|parquet)(?:\.\w+)?$", re.I)
_STRUCTURE = "a structure dump has only the categories, so use the content dump (content.rdf.u8)"


class OnlyStructure(UserError):
    """A dump that lists no sites."""


def read_sources(paths: Sequence[Source], depth: int | None, column: str | None) -> Iterator[Entry]:
    """Several sources in turn. A structure dump comes beside each content dump, so it is an error only alone."""
    for path in paths:
        try:
            yield from read_source(path, depth=depth, column=column)
        except OnlyStructure:
            if len(paths) == 1:
                raise


def read_source(path: Source, *, depth: int | None = None, column: str | None = None) -> Iterator[Entry]:
    """The listings of saved category pages, a dump or a labelled list, each with its `category` or its `label`.

    `depth` keeps saved pages to that many levels below the highest. `column` is a table's column of sites.
    """
    _files(path)  # a missing file is reported before the first entry is asked for
    return chain.from_iterable(_Reading(path, depth, column).batches())


def describe(path: Source) -> dict[str, str | None]:
    """A source's name and SHA-256, for a manifest. A folder's sum covers its files' names and sums; a pipe has none."""
    if not _can_reread(path):
        return {"name": source_name(path), "sha256": None}
    path = Path(path)
    if path.is_dir():
        listing = "".join(f"{_checksum(file)}  {file.relative_to(path).as_posix()}\n" for file in ut1.files_in(path))
        return {"name": source_name(path), "sha256": hashlib.sha256(os.fsencode(listing)).hexdigest()}
    return {"name": source_name(path), "sha256": _checksum(path)}


def source_name(path: Source) -> str:
    """By which a run knows a source again."""
    if not _can_reread(path):
        return name_of(path)
    return Path(path).resolve().name if Path(path).is_dir() else Path(path).name


def is_table(source: Source) -> bool:
    """Whether a file is one table or workbook. A pipe cannot be looked into, and is taken for none."""
    if not _can_reread(source) or Path(source).is_dir():
        return False
    for part in islice(_parts(source), 1):
        path = part.path or str(Path(part.name).absolute())
        if not (curlie.is_part(part.name) or ut1.is_list(path) or _start(part)[0].lstrip().startswith("<")):
            return bool(not part.path or part.is_sheet or _TABLE_ENDING.search(path))
    return False


def attribution(source: Source) -> str | None:
    """The credit that a corpus made from a URL or a path must carry. A user's own list needs none."""
    if re.match(r"https?://", str(source), re.I):
        return CURLIE if re.search(r"curlie|/en/", str(source), re.I) else DMOZ
    if not _can_reread(source):
        return None
    for part in _parts(source):
        if curlie.is_part(part.name):
            return CURLIE
        if _is_from_toulouse(source, part):
            return UT1
        start, part = _start(part)
        if start.lstrip().startswith("<"):
            return CURLIE if re.search(r"<title>\s*curlie|curlie\.org", start, re.I) else DMOZ
        if re.search(rf"(?:^|[\t,;\"])Top/(?:{'|'.join(TOP_LEVELS)})/", start, re.M):
            return DMOZ
    return None


def _is_from_toulouse(source: Source, part: Part) -> bool:
    """Anyone may use UT1's layout. Its own copies have a `usage` file beside each list."""
    is_usage = re.search(r"(?:^|/)(?:global_)?usage$", part.path or part.name)
    return bool(is_usage or (ut1.is_list(part.path or part.name) and re.search(r"\but1\b", Path(source).name, re.I)))


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with opened(path) as stream:
        for chunk in iter(partial(stream.read, 16 * CHUNK), b""):
            digest.update(chunk)
    return digest.hexdigest()


def _can_reread(source: Source) -> bool:
    return str(source) != "-" and not (Path(source).is_fifo() or Path(source).is_char_device())


def _files(source: Source) -> Iterable[Source]:
    if str(source) == "-":
        return [source]
    if not Path(source).exists():
        hint = " (a directory's URL starts with https://)" if re.match(r"[\w.-]+\.\w+/", str(source)) else ""
        raise UserError(f"{source}: no such file or folder{hint}.")
    if not Path(source).is_dir():
        return [source]
    return (file for file in ut1.files_in(Path(source)) if not is_clutter(file.relative_to(source).as_posix()))


def _parts(source: Source) -> Iterator[Part]:
    return chain.from_iterable(map(parts, _files(source)))


def _start(part: Part) -> tuple[str, Part]:
    """The text that a part starts with, and the part whole. Empty for a picture or the like."""
    head, part = peek(part, _HEAD)
    try:
        return "".join(decoded(part._replace(chunks=iter([head[:_HEAD]])))), part
    except UserError:
        return "", part


class _Reading:
    """Hands each file of a source to its reader, and says why if none lists anything."""

    def __init__(self, source: Source, depth: int | None, column: str | None) -> None:
        self.source, self.depth, self.column = source, depth, column
        self.is_folder = str(source) != "-" and Path(source).is_dir()
        self.excuse = "it is empty, or holds no category page, dump, labelled table or <label>/domains file"
        self.has_pages = False

    def batches(self) -> Iterator[Iterable[Entry]]:
        found = False
        deepest = self.deepest_level()
        for entries in self.readers(deepest):
            first = list(islice(entries, 1))
            found = found or bool(first)
            yield chain(first, entries)
        if not found:
            error = OnlyStructure if self.excuse == _STRUCTURE else UserError
            raise error(f"{name_of(self.source)} lists no sites: {self.excuse}.")

    def readers(self, deepest: int | None) -> Iterator[Iterator[Entry]]:
        for part in _parts(self.source):
            if curlie.is_part(part.name):
                yield curlie.read_curlie(self.again(), name_of(self.source))
                return
            path = part.path or str(Path(part.name).absolute())
            start, part = _start(part)
            if ut1.is_list(path):
                yield labelled.read_ut1(part, path)
            elif _RDF.match(start):
                self.excuse = _STRUCTURE
                yield read_rdf(part)
            elif start.lstrip().startswith("<"):
                category, entries = self.page(part)
                yield iter(entries if deepest is None or category.count("/") <= deepest else [])
            elif self.is_alone(part) or _TABLE_ENDING.search(path) or part.is_sheet:
                yield labelled.read_table(part, self.column)

    def again(self) -> Callable[[], Iterator[Part]]:
        if not _can_reread(self.source):
            raise UserError(f"{name_of(self.source)} cannot be read twice, as this source must be: name its file.")
        return partial(_parts, self.source)

    def is_alone(self, part: Part) -> bool:
        """Whether the user named this very file. Among others it may be a mirror's style sheet or help page."""
        return not self.is_folder and not part.path

    def deepest_level(self) -> int | None:
        if self.depth is None or not _can_reread(self.source):
            return None
        started = map(_start, _parts(self.source))
        pages = (part for start, part in started if start.lstrip().startswith("<") and not _RDF.match(start))
        levels = (category.count("/") for category, _ in map(self.page, pages) if category)
        return min(levels, default=0) + self.depth

    def page(self, part: Part) -> tuple[str, list[Entry]]:
        from classifier.page import MAX_PAGE_BYTES
        from crawler.sources.listings import UnknownLayout, UnreadablePage, read_saved

        body, _ = peek(part, MAX_PAGE_BYTES + 1)
        try:
            page = read_saved(body, part.name, self.levels(part))
        except UnknownLayout as error:
            if self.is_alone(part) or isinstance(error, UnreadablePage):
                raise UserError(str(error)) from None
            if not self.has_pages:
                self.excuse = str(error).removesuffix(".")
            return "", []
        self.has_pages, self.excuse = True, "its category pages have only subcategories, or nothing"
        return page.category, page.entries

    def levels(self, part: Part) -> list[str]:
        """The folders of a saved page: all of them if one is a top-level category, else those within the source."""
        path = Path(part.path or Path(part.name).absolute())
        if not part.path and TOP_LEVELS.isdisjoint(path.parts):
            path = path.relative_to(Path(self.source).absolute() if self.is_folder else path.parent)
        return levels_of(quote(os.fsencode(path), safe="/%"))
