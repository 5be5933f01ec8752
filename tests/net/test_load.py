import asyncio
import time

from crawler.net import load as regulation
from crawler.settings import Settings


async def settled(monkeypatch, seconds, wait=None):
    """The load of a worker with time to spare, when a reply takes `seconds(limit)`."""
    monkeypatch.setattr(regulation, "BEAT", 0)
    monkeypatch.setattr(regulation, "IDLE_LAG", 60)
    monkeypatch.setattr(regulation, "BUSY_LAG", 60)
    load = regulation.Load(Settings(concurrency=400, workers=1, timeout=20))
    for _ in range(100):
        for _ in range(50):
            load.note_reply(wait or seconds(load.limit) / 3, seconds(load.limit))
        await load.beat(lambda: True, lambda: False)
    return load


async def test_slow_sites_get_every_slot_and_their_timeouts_are_their_own(monkeypatch):
    load = await settled(monkeypatch, lambda limit: 2)
    assert load.limit == 400
    assert not load.caused_timeout(load.stalled)


async def test_a_full_line_is_not_made_fuller_and_its_timeouts_are_ours(monkeypatch):
    load = await settled(monkeypatch, lambda limit: limit / 10)
    assert load.limit < 200
    assert load.caused_timeout(load.stalled)


async def test_bodies_that_drip_after_prompt_headers_lower_nothing(monkeypatch):
    load = await settled(monkeypatch, lambda limit: 20, wait=0.1)
    assert load.limit == 400
    assert not load.caused_timeout(load.stalled)


async def test_a_loop_that_runs_late_lowers_the_limit():
    load = regulation.Load(Settings(concurrency=400, workers=1))
    load.limit = 300
    asyncio.get_running_loop().call_soon(time.sleep, regulation.BEAT + 2 * regulation.BUSY_LAG)
    await load.beat(lambda: True, lambda: False)
    assert load.limit < 300
