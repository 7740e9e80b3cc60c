"""Which jobs hold the slots of each named scheduler."""

from minisched.process import log
from minisched.protocol import SCHEDULERS


class Slots:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._holders: dict[str, set[str]] = {name: set() for name in SCHEDULERS}

    def take(self, scheduler: str, job_id: str) -> None:
        self._holders[scheduler].add(job_id)

    def free(self, scheduler: str, job_id: str) -> None:
        if job_id not in self._holders[scheduler]:
            log.error("slot accounting is broken: job %s freed a slot that it did not hold", job_id)
        self._holders[scheduler].discard(job_id)

    def holders(self) -> dict[str, list[str]]:
        return {name: sorted(ids) for name, ids in self._holders.items()}
