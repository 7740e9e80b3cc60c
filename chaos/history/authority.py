"""Whose view of a job is the reference: the leader's, or that of the job's owner."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

from chaos.history.events import JobsPoll
from chaos.history.jobs import Job, JobTable
from chaos.history.nodes import NEVER, NodeState
from chaos.spec.target import Target


class Authority(ABC):
    TITLE: str
    """What to call it when no node can be named."""

    def __init__(self, read_at: Callable[[str, str], float]) -> None:
        self._read_at = read_at
        self.leader: str | None = None
        """The one node that claims the lead now."""
        self.claimants: list[str] = []
        self.leaders: deque[tuple[float, str]] = deque(maxlen=64)
        """Each change of leader, with its time."""

    @property
    def last_leader(self) -> str | None:
        """It outlasts a failed read, so that a symptom is not taken to have ended."""
        return self.leaders[-1][1] if self.leaders else None

    @property
    def is_vacant(self) -> bool:
        return not self.deciders

    @property
    def listed_at(self) -> float:
        """When every list of jobs that counts had been read, or NEVER."""
        return min((self._read_at(node, "jobs") for node in self.deciders), default=NEVER)

    @property
    @abstractmethod
    def deciders(self) -> list[str]:
        """The nodes whose lists of jobs count now."""

    @abstractmethod
    def node_of(self, job: Job) -> str | None:
        """The node that decides on the job, or last did."""

    @abstractmethod
    def read_at(self, job: Job) -> float:
        """When the job's authority was last read, or NEVER if its word is not known now."""

    @abstractmethod
    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        """The jobs whose truth this poll settles."""

    def owner_of_jobs_sent_to(self, node: str) -> str | None:
        return None

    def elect(self, now: float, is_awake: Callable[[str], bool]) -> None:  # noqa: B027
        """Looks at the nodes' claims again."""


class Leadership(Authority):
    TITLE = "the leader"

    def __init__(
        self, target: Target, nodes: dict[str, NodeState], read_at: Callable[[str, str], float]
    ) -> None:
        super().__init__(read_at)
        self._nodes, self._candidates, self._elects = nodes, target.candidates, target.elects
        self._leader_since = 0.0
        self._decided_by: str | None = None
        self._in_step = False
        """Every job's truth is what `_decided_by` last showed."""

    @property
    def deciders(self) -> list[str]:
        return [self.leader] if self.leader else []

    @property
    def listed_at(self) -> float:
        in_step = self._in_step and self.leader == self._decided_by
        return self._read_at(self.leader, "jobs") if self.leader and in_step else NEVER

    def node_of(self, job: Job) -> str | None:
        return self._decided_by

    def read_at(self, job: Job) -> float:
        return self.listed_at

    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        node = self._nodes[poll.node]
        began_as_leader = poll.start >= max(node.up_since, self._leader_since)
        if poll.outcome != "ok" or poll.node != self.leader or not began_as_leader:
            self._in_step &= poll.node != self._decided_by
            return []
        if self._in_step and self._decided_by == poll.node:
            return changed
        self._decided_by, self._in_step = poll.node, True
        return list(jobs.live.values())

    def elect(self, now: float, is_awake: Callable[[str], bool]) -> None:
        self.claimants = [
            name
            for name in self._candidates
            if is_awake(name) and (self._nodes[name].claims or not self._elects)
        ]
        leader = self.claimants[0] if len(self.claimants) == 1 else None
        if leader == self.leader:
            return
        self.leader, self._leader_since, previous = leader, now, self.last_leader
        if leader and leader != previous:
            self.leaders.append((now, leader))
            for name in filter(None, (leader, previous)):
                self._nodes[name].term += 1


class Ownership(Authority):
    TITLE = "its owner"

    def __init__(self, owners: list[str], read_at: Callable[[str, str], float]) -> None:
        super().__init__(read_at)
        self._owners = owners

    @property
    def deciders(self) -> list[str]:
        return self._owners

    def node_of(self, job: Job) -> str | None:
        return job.owner

    def read_at(self, job: Job) -> float:
        # That no owner lists it is known once they have all been read.
        return self._read_at(job.owner, "jobs") if job.owner else self.listed_at

    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        if poll.outcome != "ok" or poll.node not in self._owners:
            return []
        for job in changed:
            if poll.node in job.views and job.owner not in job.views:
                job.owner = poll.node
        return [job for job in changed if job.owner == poll.node]

    def owner_of_jobs_sent_to(self, node: str) -> str | None:
        return node if node in self._owners else None


def authority_of(
    target: Target, nodes: dict[str, NodeState], read_at: Callable[[str, str], float]
) -> Authority:
    if owners := target.observe.owners:
        return Ownership(target.members(owners), read_at)
    return Leadership(target, nodes, read_at)
