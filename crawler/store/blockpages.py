"""Notice a filter's block page by how it arrives, whatever it says."""

from crawler.store.writer import Writer

SITES = 3

# Sites that each had their own address and text, and now all give one text from one address.
_MARK = f"""WITH moved AS MATERIALIZED (
        SELECT v.id, v.ip, v.digest, before.digest AS earlier, before.state = 'filtered' AS known
        FROM visits v JOIN visits before ON before.id = (
            SELECT max(id) FROM visits WHERE target = v.target AND id < v.id AND digest IS NOT NULL)
        WHERE v.id > ? AND v.state IN ('scored', 'thin') AND iif(before.state = 'filtered',
            before.ip = v.ip AND before.digest = v.digest, before.ip != v.ip AND before.digest != v.digest))
    UPDATE visits SET state = 'filtered', transient = 1, etag = NULL, last_modified = NULL,
        reason = 'many sites now give this same page from ' || ip || ', as they would behind a filter'
    WHERE id IN (SELECT id FROM moved WHERE (ip, digest) IN (
        SELECT ip, digest FROM moved GROUP BY ip, digest HAVING count(*) >= {SITES} OR max(known)))"""


async def mark_block_pages(writer: Writer, after_visit: int) -> None:
    if writer.crawl > 1:
        await writer.change(_MARK, after_visit)
