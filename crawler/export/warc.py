"""Raw responses as WARC 1.1."""

from collections.abc import Iterable
from importlib.metadata import version
from io import BytesIO
from typing import Any, BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.rows import Exchange
from crawler.standing.evidence import timestamp


class _Head(StatusAndHeaders):  # type: ignore[misc]
    """Headers written byte for byte: warcio would percent-encode all but ASCII."""

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        self.headers_buff = self.to_str().encode("latin-1", "replace") + b"\r\n"


def _head(exchange: Exchange) -> _Head:
    """Headers that no longer describe the stored body are kept under another name, as Common Crawl does."""
    headers = []
    for name, value in exchange.headers:
        wrong_length = name.lower() == b"content-length" and value.strip() != b"%d" % len(exchange.body)
        prefix = "X-Crawler-" if wrong_length or name.lower() == b"transfer-encoding" else ""
        headers.append((prefix + name.decode("latin-1"), value.decode("latin-1")))
    protocol, _, status = exchange.status_line.partition(" ")
    return _Head(status, headers, protocol)


def _record(writer: WARCWriter, exchange: Exchange) -> Any:
    fields = {"WARC-Date": timestamp(exchange.time)}
    if exchange.ip:
        fields["WARC-IP-Address"] = exchange.ip
    if exchange.truncated:
        fields["WARC-Truncated"] = "unspecified"
    body = exchange.body
    return writer.create_warc_record(
        exchange.url, "response", BytesIO(body), len(body), warc_headers_dict=fields, http_headers=_head(exchange)
    )


def write_warc(exchanges: Iterable[Exchange], stream: BinaryIO, name: str, manifest: bytes) -> int:
    """Write a `warcinfo` record and the responses, compressed if the name ends in .gz, and return their number."""
    writer = WARCWriter(stream, gzip=name.lower().endswith(".gz"), warc_version="1.1")
    info = {
        "software": f"bayescrawl/{version('bayescrawl')}",
        "format": "WARC File Format 1.1",
        "robots": "obey",
        "bayescrawl-manifest": manifest.decode(),
    }
    writer.write_record(writer.create_warcinfo_record(name, info))
    count = 0
    for exchange in exchanges:
        writer.write_record(_record(writer, exchange))
        count += 1
    return count
