"""Small archives, and what a run makes of them."""

import gzip

import zstandard

import crawler
from tests.support import bayescrawl
from tests.web import CASINO, GARDEN, page

DATE = "2024-05-01T12:00:00Z"


def record(url, block, date=DATE, kind="response"):
    head = f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def pages(site, text, paths, date=DATE):
    return [record(f"https://{site}{path}", page(f"{text} Page {n}."), date) for n, path in enumerate(paths)]


def inner(count, folder="/t"):
    return [f"{folder}/{n}" for n in range(count)]


def many_sites(count):
    return [pages(f"site-{n}.test", (CASINO, GARDEN)[n % 2], "/")[0] for n in range(count)]


def with_dictionary(records):
    dictionary = zstandard.ZstdCompressionDict(b"".join(records[:2]), zstandard.DICT_TYPE_RAWCONTENT)
    frame = b"\x5d\x2a\x4d\x18" + len(dictionary).to_bytes(4, "little") + dictionary.as_bytes()
    return frame + b"".join(map(zstandard.ZstdCompressor(dict_data=dictionary).compress, records))


PACKINGS = {
    "plain": b"".join,
    "gzip": lambda records: b"".join(gzip.compress(each, mtime=0) for each in records),
    "zstd": lambda records: b"".join(map(zstandard.ZstdCompressor(write_checksum=True).compress, records)),
    "zstd with a dictionary": with_dictionary,
    "gzip as a whole": lambda records: gzip.compress(b"".join(records), mtime=0),
}


def saved(path, records, packing="gzip"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(PACKINGS[packing](records))
    return path


def audited(archives, run=None, **options):
    return {row.site: row for row in crawler.audit(archives, run, **options)}


def listed(run, *options):
    done = bayescrawl("blocklist", run, "--label", "gambling", "--label", "adult", "--format", "domains", *options)
    return {line for line in done.stdout.splitlines() if line and not line.startswith("#")}
