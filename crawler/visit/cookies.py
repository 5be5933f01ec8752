"""Cookies for the length of one visit: some sites redirect until theirs comes back."""

from classifier.domains import registered_domain
from crawler.net.reply import Reply

MAX_COOKIE_BYTES = 6000


class Cookies:
    """Each cookie goes back to the registered domain that set it, and nowhere else."""

    def __init__(self) -> None:
        self._received: list[tuple[str, Reply]] = []

    def keep(self, host: str, reply: Reply) -> None:
        if b"set-cookie" in reply.fields:
            self._received.append((host, reply))

    def header(self, host: str) -> str:
        pairs = {}
        for sender, reply in self._received:
            if sender == host or registered_domain(sender) == registered_domain(host):
                for name, value in reply.headers:
                    pair = value.partition(b";")[0].strip().decode("latin-1")
                    if name.lower() == b"set-cookie" and pair.isascii() and pair.isprintable():
                        pairs[pair.partition("=")[0]] = pair
        header = "; ".join(pairs.values())
        return header if len(header) <= MAX_COOKIE_BYTES else header[-MAX_COOKIE_BYTES:].partition("; ")[2]
