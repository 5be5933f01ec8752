"""Tell an outage of our own network from sites that are down."""

from classifier.state import State
from crawler.engine.messages import Job
from crawler.engine.plan import Finished
from crawler.visit.results import Findings

STREAK = 20
HELD_AT_MOST = 20_000


class Outages:
    """Holds back unreachable sites until some site answers. If many failed in a row, each gets a second try."""

    def __init__(self) -> None:
        self.held: list[Finished] = []
        self._tried_again: set[int] = set()

    def sift(self, job: Job, found: Findings) -> tuple[list[Finished], list[Job]]:
        """What can now be recorded, and what should be tried again."""
        visit = found.record.row
        if job.id in self._tried_again:
            self._tried_again.remove(job.id)
        elif visit.state is State.UNREACHABLE and visit.http_status is None:
            self.held.append((job, found))
            return (self.give_up() if len(self.held) > HELD_AT_MOST else []), []
        if not self.held or visit.http_status is None:
            return [(job, found)], []
        if len(self.held) < STREAK:
            return [*self.give_up(), (job, found)], []
        again = [job for job, _ in self.give_up()]
        self._tried_again.update(job.id for job in again)
        return [(job, found)], again

    def give_up(self) -> list[Finished]:
        held, self.held = self.held, []
        return held
