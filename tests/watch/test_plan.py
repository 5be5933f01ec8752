"""What a watch visits and when, over days that pass on a clock of the test's own."""

import time

import pytest

from classifier.model.file import read_model_file
from classifier.state import State
from crawler.jobs import watch_plan
from crawler.jobs.watch_plan import DAY, WatchPlan
from crawler.settings import Settings
from crawler.store import targets, watched
from crawler.store.models import create
from crawler.store.records import VisitRecord, VisitRow
from crawler.store.writer import Writer


class Days:
    """A plan with its store, and no workers."""

    def __init__(self, folder):
        self.log, self.run = folder / "queries.log", folder / "run"
        self.began, self.passed, self.step = time.time(), 0, 0
        self.log.touch()
        self.run.mkdir()
        create(self.run, "audit", *read_model_file("builtin"))

    def time(self):
        return self.began + self.passed + self.step

    def monotonic(self):
        return self.passed

    async def open(self):
        self.writer, self.plan = await Writer.open(self.run), WatchPlan([self.log], Settings(refresh=7 * DAY), [], None)
        await self.plan.begin(self.writer, pytest.fail)

    async def close(self):
        self.plan.close()
        await self.writer.aclose()

    async def after(self, seconds, *names, state=State.SCORED):
        """Log the names, and make the visits that are then due. Returns their sites in order."""
        self.passed += seconds
        with self.log.open("a") as log:
            log.writelines(f"Jan  2 10:00:00 dnsmasq[1]: query[A] {name} from 192.0.2.7\n" for name in names)
        await self.plan.poll()
        taken = await self.writer.targets.take(10_000)
        row = VisitRow(self.time(), state, transient=state is State.UNREACHABLE)
        await self.writer.visits.add([(target.id, VisitRecord(row)) for target in taken])
        return [target.site for target in taken]


@pytest.fixture
async def days(tmp_path, monkeypatch):
    days = Days(tmp_path)
    for module in (watch_plan, targets, watched):
        monkeypatch.setattr(module, "time", days)
    await days.open()
    yield days
    await days.close()


async def test_a_name_that_failed_is_tried_again_when_asked_for_and_ever_more_rarely(days):
    tried = [n for n in range(200) if await days.after(10, "down.test", state=State.UNREACHABLE)]
    assert tried == [0, 7, 32, 129]
    assert await days.after(DAY / 2) == []
    assert await days.after(1, "down.test") == ["down.test"]
    assert await days.after(DAY / 4, "down.test") == []


async def test_refreshes_are_spread_through_a_day(days):
    sites = [f"site-{n}.test" for n in range(1440)]
    assert await days.after(1, *sites[:3])
    await days.after(60)
    assert await days.after(60, *sites)
    await days.after(1, "no-page.test", state=State.HTTP_ERROR)
    assert await days.after(6 * DAY, *sites) == []
    await days.after(DAY)
    minutes = [await days.after(60, *sites[:5]) for _ in range(722)]
    assert max(map(len, minutes)) == 2
    assert len({site for visited in minutes for site in visited}) >= len(sites) - 2
    assert not any("no-page.test" in visited for visited in minutes)
    assert "no-page.test" in await days.after(1, "no-page.test")


@pytest.mark.parametrize("step", [0, -30 * DAY])
async def test_each_day_is_a_crawl_even_if_the_date_was_set_back(days, step):
    days.step = step
    await days.after(1)
    first = days.writer.crawl
    for _ in range(6):
        await days.after(DAY / 2)
    assert days.writer.crawl == first + 3


async def test_names_and_the_place_in_the_log_are_kept_or_lost_together(days):
    assert await days.after(1, "kept.test") == ["kept.test"]
    await days.writer.commit()
    assert await days.after(1, "lost.test") == ["lost.test"]
    await days.close()
    await days.open()
    assert await days.after(1) == ["lost.test"]
