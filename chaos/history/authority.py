"""An authority's view of a job is the truth: the leader's, a group's, its owner's or our own."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from chaos.history.election import Election
from chaos.history.events import JobsPoll
from chaos.history.jobs import Job, JobTable
from chaos.history.nodes import NEVER, OWN_LIST, NodeState
from chaos.spec.target import Target


class Authority(ABC):
    TITLE: str
    """The authority is called this when no node can be named."""

    def __init__(
        self, target: Target, nodes: dict[str, NodeState], read_at: Callable[[str, str], float]
    ) -> None:
        self._nodes, self._read_at, self._deciders = nodes, read_at, target.deciders
        self.elections = {
            group: Election({name: nodes[name] for name in names}, observed=target.elects)
            for group, names in target.elections.items()
        }
        self.election = next(iter(self.elections.values()))
        """This election chooses *the* leader."""

    @property
    def leader(self) -> str | None:
        return self.election.leader

    @property
    def last_leader(self) -> str | None:
        return self.election.last_leader

    @property
    def claimants(self) -> list[str]:
        return self.election.claimants

    def election_of(self, node: str) -> Election | None:
        return next((each for each in self.elections.values() if node in each.candidates), None)

    @property
    def is_vacant(self) -> bool:
        return not self.deciders

    @property
    def listed_at(self) -> float:
        """Returns when every list of jobs that counts had been read, or NEVER."""
        return min((self._read_at(node, "jobs") for node in self.deciders), default=NEVER)

    @property
    @abstractmethod
    def deciders(self) -> list[str]:
        """Returns the nodes whose lists of jobs count now."""

    @abstractmethod
    def node_of(self, job: Job) -> str | None:
        """Returns the node that decides on the job, or last did."""

    @abstractmethod
    def read_at(self, job: Job) -> float:
        """Returns when the job's authority was last read, or NEVER if its word is unknown now."""

    @abstractmethod
    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        """Returns the jobs whose truth this poll settles."""

    def owner_of_jobs_sent_to(self, node: str) -> str | None:
        return None

    def elect(self, now: float, is_awake: Callable[[str], bool]) -> None:
        """Looks at the nodes' claims again."""
        for election in self.elections.values():
            election.count(now, is_awake)


class _OneAtATime(Authority):
    """One node's list is the truth of every job."""

    _decided_by: str | None = None
    _in_step = False
    """If true, every job's truth is what `_decided_by` last showed."""

    @abstractmethod
    def _counts(self, poll: JobsPoll) -> bool: ...

    def node_of(self, job: Job) -> str | None:
        return self._decided_by

    def read_at(self, job: Job) -> float:
        return self.listed_at

    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        if poll.outcome != "ok" or not self._counts(poll):
            self._in_step &= poll.node != self._decided_by
            return []
        if self._in_step and self._decided_by == poll.node:
            return changed
        self._decided_by, self._in_step = poll.node, True
        return list(jobs.live.values())


class Leadership(_OneAtATime):
    TITLE = "the leader"

    @property
    def deciders(self) -> list[str]:
        return [self.leader] if self.leader else []

    @property
    def listed_at(self) -> float:
        in_step = self._in_step and self.leader == self._decided_by
        return self._read_at(self.leader, "jobs") if self.leader and in_step else NEVER

    def _counts(self, poll: JobsPoll) -> bool:
        since = max(self._nodes[poll.node].up_since, self.election.since)
        return poll.node == self.leader and poll.start >= since


class AnyOfAGroup(_OneAtATime):
    """One member decides for as long as it answers, so that overlapping reads have one order."""

    TITLE = "the authority"
    _decided_at = NEVER

    @property
    def deciders(self) -> list[str]:
        return self._deciders

    @property
    def listed_at(self) -> float:
        node = self._decided_by
        return self._read_at(node, "jobs") if node and self._in_step else NEVER

    def _counts(self, poll: JobsPoll) -> bool:
        if poll.node not in self._deciders or self._read_at(poll.node, "jobs") < poll.start:
            return False
        takes_over = self.listed_at == NEVER and poll.start >= self._decided_at
        if counts := takes_over or (self._in_step and poll.node == self._decided_by):
            self._decided_at = poll.t
        return counts


class OwnList(_OneAtATime):
    TITLE = OWN_LIST

    @property
    def deciders(self) -> list[str]:
        return [OWN_LIST]

    def _counts(self, poll: JobsPoll) -> bool:
        return True


class Ownership(Authority):
    TITLE = "its owner"

    @property
    def deciders(self) -> list[str]:
        return self._deciders

    def node_of(self, job: Job) -> str | None:
        return job.owner

    def read_at(self, job: Job) -> float:
        # That no owner lists it is known once they have all been read.
        return self._read_at(job.owner, "jobs") if job.owner else self.listed_at

    def decides(self, poll: JobsPoll, changed: list[Job], jobs: JobTable) -> list[Job]:
        if poll.outcome != "ok" or poll.node not in self._deciders:
            return []
        for job in changed:
            if poll.node in job.views and job.owner not in job.views:
                job.owner = poll.node
        return [job for job in changed if job.owner == poll.node]

    def owner_of_jobs_sent_to(self, node: str) -> str | None:
        return node if node in self._deciders else None


def authority_of(
    target: Target, nodes: dict[str, NodeState], read_at: Callable[[str, str], float]
) -> Authority:
    observe = target.observe
    kind = Ownership if observe.owners else AnyOfAGroup if observe.authority else Leadership
    return (kind if target.lists_jobs else OwnList)(target, nodes, read_at)
