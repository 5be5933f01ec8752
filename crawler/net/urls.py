"""A web URL in normal form, split once into the parts that a visit asks for."""

from urllib.parse import quote_from_bytes

from ada_url import join_url
from msgspec import Struct

from crawler.sites import web_url

_ASCII = bytes(range(0x80))


class Url(Struct, frozen=True, gc=False):
    scheme: str
    host: str
    port: str = ""  # with its colon; empty for the scheme's own
    path: str = "/"  # with the query

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Raises ValueError for anything but an absolute web URL."""
        url = web_url(text)
        port = url.port
        return cls(url.protocol[:-1], url.hostname, port and f":{port}", url.pathname + url.search)

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}{self.port}"

    @property
    def href(self) -> str:
        return f"{self.scheme}://{self.host}{self.port}{self.path}"

    @property
    def port_number(self) -> int:
        return int(self.port[1:]) if self.port else 443 if self.scheme == "https" else 80

    def join(self, reference: str | bytes) -> "Url":
        """Resolve a link, or a Location header, whose bytes are kept whatever their encoding."""
        if isinstance(reference, bytes):
            reference = quote_from_bytes(reference, safe=_ASCII)
        return Url.parse(join_url(self.href, reference))
