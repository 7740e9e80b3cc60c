"""The views have the nodes, and say whose word on what counts now."""

from chaos.history.authority import authority_of
from chaos.history.calm import Calm
from chaos.history.hazards import Hazards
from chaos.history.ledger import Ledger
from chaos.history.nodes import NEVER, OWN_LIST, Listed, NodeState, Roster
from chaos.spec.target import TOPICS, Target


class Views:
    def __init__(self, target: Target) -> None:
        self.target, self.now, self.speed = target, 0.0, 1
        self.nodes = {name: NodeState() for name in target.nodes}
        self.sources = self.nodes | ({} if target.lists_jobs else {OWN_LIST: NodeState(up=True)})
        """Polls come from these sources."""
        self.ledger = Ledger(shows_ends=target.ledger or target.maps("executions", "end"))
        self.calm, self.hazards = Calm(target), Hazards()
        self.authority = authority_of(target, self.nodes, self.read_at)
        self._elects = target.elects
        self._observed = {topic: target.observed(topic) for topic in TOPICS}
        self._always_asked = {topic: _always_asked(target, topic) for topic in TOPICS}

    @property
    def ready(self) -> bool:
        return self.calm.ready_at is not None

    @property
    def start_timeout(self) -> float:
        """Starting is mostly the engine's work and computing, so it keeps its true time."""
        return self.target.start_timeout * self.speed

    @property
    def leader(self) -> str | None:
        return self.authority.leader

    @property
    def undisturbed_since(self) -> float:
        """What a read showed before this time may have changed with a fault or a hazard."""
        return max(self.calm.since, self.hazards.interrupted_at)

    @property
    def is_calm_with_every_service(self) -> bool:
        """What works while a service is down may yet break as it comes back."""
        return self.calm.holds and not self.hazards.services_down

    def awake(self, node: str) -> bool:
        return self.nodes[node].up and not self.calm.under(node, "paused")

    def should_answer(self, node: str) -> bool:
        return self.nodes[node].up and not self.calm.under(node, "down", "paused", "cut")

    def role(self, node: str, *, if_deposed: bool = False) -> str:
        election = self.authority.election_of(node) if self._elects else None
        if election is None:
            return self.target.group_of(node)
        role = "leader" if node == election.leader and not if_deposed else "follower"
        is_first = election is self.authority.election
        return role if is_first else f"{self.target.group_of(node)} {role}"

    def is_asked(self, node: str, topic: str) -> bool:
        """Is false where a view is void: a standby's, or that of a node asked only while it led."""
        if (poll := self.sources[node].last.get(topic)) and poll.outcome == "standby":
            return False
        is_asked_as_leader = node == self.authority.last_leader and node in self._observed[topic]
        return node in self._always_asked[topic] or node == OWN_LIST or is_asked_as_leader

    def read_at(self, node: str, topic: str) -> float:
        """Returns when the last read of the node's view began, or NEVER if it is unknown now."""
        poll = self.sources[node].last.get(topic)
        if poll is None or poll.outcome != "ok":
            return NEVER
        counts = node in (self.leader, OWN_LIST) or (
            node in self._always_asked[topic] and self.should_answer(node)
        )
        return poll.start if counts else NEVER

    def roster(self) -> Roster:
        """Returns the leader's list of workers or, if it is not asked, all lists together."""
        nodes = self._observed["workers"]
        if (leader := self.authority.last_leader) and leader in nodes:
            nodes = [leader]
        asked = [node for node in nodes if self.is_asked(node, "workers")]
        reads = sorted((self.read_at(node, "workers"), node) for node in asked)
        freshest = {
            worker.name: Listed(worker, node, read_at)
            for read_at, node in reads
            for worker in self.nodes[node].workers
        }
        return Roster(list(freshest.values()), reads[0][0] if reads else NEVER)

    def ledger_at(self) -> float:
        """Returns when all of the ledger had been read, or NEVER if some is unknown now."""
        keepers = [
            node for node in self._observed["executions"] if self.is_asked(node, "executions")
        ]
        return min([self.ledger.read_at, *(self.read_at(node, "executions") for node in keepers)])

    def topics_of(self, node: str) -> list[str]:
        """Returns what the node is asked, whether it leads or not."""
        return [topic for topic in TOPICS if node in self._always_asked[topic]]


def _always_asked(target: Target, topic: str) -> set[str]:
    """Returns the nodes that are asked whether they lead or not."""
    names = [name for entry in target.observe.entries(topic) for name in entry.names]
    return set(target.members([name for name in names if name != "leader"]))
