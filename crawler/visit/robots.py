"""What a robots.txt file allows."""

import re

from protego import Protego

from crawler.settings import PRODUCT

MAX_ROBOTS_BYTES = 512 * 1024
_AGENT_LINE = re.compile(r"(?im)(?:^|(?<=\r))[ \t]*user[- ]?agent(?:[ \t]*:|[ \t])[ \t]*([a-z_-]+)[^\r\n]*")


class Rules:
    def __init__(self, body: bytes = b"", agent: str = PRODUCT) -> None:
        # RFC 9309 compares whole product tokens. Protego would take "bayes" for us and miss "bayescrawl/1.0".
        def ours_or_not(line: re.Match[str]) -> str:
            return "user-agent: us" if line[1].lower() == agent.lower() else "user-agent: other"

        text = body.lstrip(b"\xef\xbb\xbf").decode("utf-8", "replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(ours_or_not, text))
        self.delay = self._rules.crawl_delay("us") or 0.0

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, "us")
