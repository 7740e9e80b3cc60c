"""An election says who leads one group of nodes, by their own claims."""

from collections import deque
from collections.abc import Callable

from chaos.history.nodes import NodeState


class Election:
    def __init__(self, candidates: dict[str, NodeState], *, observed: bool) -> None:
        """Unless the election is `observed`, a candidate leads by being awake."""
        self.candidates, self._observed = candidates, observed
        self.leader: str | None = None
        """This is the one node that claims the lead now."""
        self.since = 0.0
        self.claimants: list[str] = []
        self.leaders: deque[tuple[float, str]] = deque(maxlen=64)
        """This holds each change of leader, with its time."""

    @property
    def last_leader(self) -> str | None:
        """The last leader outlasts a failed read, so that a symptom is not taken to have ended."""
        return self.leaders[-1][1] if self.leaders else None

    def count(self, now: float, is_awake: Callable[[str], bool]) -> None:
        self.claimants = [
            name
            for name, node in self.candidates.items()
            if is_awake(name) and (node.claims or not self._observed)
        ]
        leader = self.claimants[0] if len(self.claimants) == 1 else None
        if leader == self.leader:
            return
        self.leader, self.since, previous = leader, now, self.last_leader
        if leader and leader != previous:
            self.leaders.append((now, leader))
            for name in filter(None, (leader, previous)):
                self.candidates[name].term += 1
