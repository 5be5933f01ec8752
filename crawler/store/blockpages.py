"""Notice a filter's block page by how it arrives: as one text, from one address, for many sites.

That alone also describes a family of mirrors. So either the sites had each their own address and text before,
or the page is short and speaks of blocking.
"""

import json
import re

from classifier.document import joined
from crawler.store.layout import unpack_documents
from crawler.store.writer import Writer

SITES = 3
LONGEST_NOTICE = 2500
_BLOCKING = re.compile(r"\b(?:blocked|filter(?:ed|ing)|restricted|not (?:allowed|permitted)|gesperrt|bloqu\w+)\b", re.I)
_NEW = "v.id > ?1 AND v.digest IS NOT NULL AND v.state IN ('scored', 'thin', 'http_error')"
_MOVED = f"""SELECT v.ip, v.digest FROM visits v JOIN visits before ON before.id = (
        SELECT max(id) FROM visits WHERE target = v.target AND id < v.id AND digest IS NOT NULL)
    WHERE {_NEW} AND iif(before.state = 'filtered',
        before.ip = v.ip AND before.digest = v.digest, before.ip != v.ip AND before.digest != v.digest)
    GROUP BY 1, 2 HAVING count(DISTINCT before.ip) >= {SITES} OR max(before.state = 'filtered')"""
_SHARED = f"""SELECT ip, digest, documents FROM (
        SELECT v.ip, v.digest, max(v.text) AS text FROM visits v JOIN targets t ON t.id = v.target WHERE {_NEW}
        GROUP BY 1, 2 HAVING count(DISTINCT t.host) >= {SITES}) JOIN texts ON texts.id = text
    WHERE length(documents) < {LONGEST_NOTICE}"""
_MARK = f"""UPDATE visits AS v SET state = 'filtered', transient = 1, etag = NULL, last_modified = NULL,
        reason = 'many sites give this same page from ' || ip || ', as they do behind a filter'
    WHERE {_NEW} AND ip || ' ' || digest IN (SELECT value FROM json_each(?2))"""


async def mark_block_pages(writer: Writer) -> None:
    """Look over the visits made since the last look, which an interrupted crawl may not have got to."""
    since = writer.meta["block_pages_sought"]
    pages = await writer.all(_MOVED, since) if writer.crawl > 1 else []
    pages += [(ip, digest) for ip, digest, packed in await writer.all(_SHARED, since) if _is_notice(packed)]
    if pages:
        await writer.change(_MARK, since, json.dumps([f"{ip} {digest}" for ip, digest in pages]))
    await writer.remember("block_pages_sought", writer.last_visit)


def _is_notice(packed: bytes) -> bool:
    text = joined(unpack_documents(packed)).text
    return len(text) < LONGEST_NOTICE and bool(_BLOCKING.search(text[:300]))
