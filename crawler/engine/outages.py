"""Tell an outage of our own network from sites that are down."""

from classifier.state import State
from crawler.engine.messages import Job, Visit

STREAK = 20
HELD_AT_MOST = 20_000

Finished = tuple[Job, Visit]


class Outages:
    """Holds back unreachable sites until some site answers. If many failed in a row, each gets a second try."""

    def __init__(self) -> None:
        self.held: list[Finished] = []
        self._tried_again: set[int] = set()

    def sift(self, job: Job, visit: Visit) -> tuple[list[Finished], list[Job]]:
        """What can now be recorded, and what should be tried again."""
        if job.id in self._tried_again:
            self._tried_again.remove(job.id)
        elif visit.state is State.UNREACHABLE and visit.http_status is None:
            self.held.append((job, visit))
            return (self.give_up() if len(self.held) > HELD_AT_MOST else []), []
        if not self.held or visit.http_status is None:
            return [(job, visit)], []
        if len(self.held) < STREAK:
            return [*self.give_up(), (job, visit)], []
        again = [job for job, _ in self.give_up()]
        self._tried_again.update(job.id for job in again)
        return [(job, visit)], again

    def give_up(self) -> list[Finished]:
        held, self.held = self.held, []
        return held
