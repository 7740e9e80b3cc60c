"""This module keeps the faults in force, and says whether the target tolerates them."""

from collections.abc import Iterable

from msgspec.structs import replace

from chaos.history.events import FaultBegan, FaultEnded
from chaos.spec.steps import MAY_END_A_NODE, Effect
from chaos.spec.target import Target


def tolerated(target: Target, faults: Iterable[tuple[Effect, Iterable[str]]]) -> bool:
    """A group's allowance covers all its nodes under any fault, so two kinds do not stack."""
    hits = [(effect, node) for effect, nodes in faults for node in nodes]
    hit_nodes = {node for _, node in hits}

    def covered(effect: Effect, node: str) -> bool:
        allowances: dict[str, int] = getattr(target.tolerates, effect, {})
        counts = [
            len(hit_nodes.intersection(members)) <= most
            for group, most in allowances.items()
            if node in (members := target.members(group))
        ]
        return bool(counts) and all(counts)

    return all(covered(effect, node) for effect, node in hits)


class Calm:
    def __init__(self, target: Target) -> None:
        self._target = target
        self.ready_at: float | None = None
        self.holds = False
        self.since = 0.0
        """The cluster was last disturbed at this time, when every grace starts afresh."""
        self.steady = False
        """If true, the cluster has shown that it works, and nothing has disturbed it since."""
        self.faults: dict[int, FaultBegan] = {}
        """These are the faults in force, each with the nodes that it still holds."""
        self.backing_off: dict[int, tuple[FaultBegan, float]] = {}
        """TCP keeps the connections of these healed link faults silent, each until its time."""
        self.last_fault_at: float | None = None
        """A fault last began or ended at this time."""
        self.starting: dict[str, float] = {}
        """These restarted nodes have yet to answer, and each has until its time."""
        self._outage_since = 0.0
        self._impaired: dict[Effect, set[str]] = {"down": set(target.nodes)}

    def under(self, node: str, *effects: Effect) -> bool:
        return any(node in self._impaired.get(effect, ()) for effect in effects)

    def is_meant_to_be_down(self, node: str) -> bool:
        """A node that a fault may have ended counts too. It is started as the fault is undone."""
        return self.is_held(node, "down", *MAY_END_A_NODE)

    def is_held(self, node: str, *effects: Effect) -> bool:
        return any(each.effect in effects and node in each.nodes for each in self.faults.values())

    @property
    def hit(self) -> frozenset[str]:
        """Returns the nodes that are down, starting, under a fault or on a faulty link."""
        links = [each for each in self.felt if each.effect in ("cut", "slow")]
        ends = (side for each in links for side in (each.nodes, each.others))
        return frozenset(self.starting).union(*self._impaired.values(), *ends)

    @property
    def felt(self) -> list[FaultBegan]:
        """Returns the faults in force, and those that TCP's backoff draws out."""
        return [*self.faults.values(), *(fault for fault, _ in self.backing_off.values())]

    def is_under_a_fault(self, name: str) -> bool:
        """Tells whether a fault hits the node or service itself, or its links."""
        return any(name in (*each.nodes, *each.others, *each.services) for each in self.felt)

    @property
    def faults_are_tolerated(self) -> bool:
        return tolerated(self._target, [(each.effect, each.nodes) for each in self.felt])

    def outage(self, now: float) -> float:
        """Returns for how long the cluster has been beyond what it tolerates."""
        return 0.0 if self.holds else now - self._outage_since

    def begin(self, fault: FaultBegan) -> None:
        self.last_fault_at = fault.t
        if fault.disturbs:
            self.faults[fault.id] = fault

    def end(self, event: FaultEnded) -> None:
        self.last_fault_at = event.t
        # A fault that could not be undone stays, so the cluster is not blamed for it.
        if not event.undone or (fault := self.faults.pop(event.id, None)) is None:
            return
        if event.backoff:
            healed, until = self.backing_off.get(fault.id, (replace(fault, nodes=[]), 0.0))
            healed.nodes += event.nodes
            self.backing_off[fault.id] = healed, max(until, event.t + event.backoff)
        if rest := [node for node in fault.nodes if node not in event.nodes]:
            self.faults[fault.id] = replace(fault, nodes=rest)

    def disturb(self, now: float, down: set[str]) -> None:
        self._impaired = {"down": down}
        for fault in self.faults.values():
            self._impaired.setdefault(fault.effect, set()).update(fault.nodes)
        self.since = now
        self.steady = False
        self._review(now)

    def end_backoffs(self, now: float) -> bool:
        """Tells whether the backoff after some fault has now run out."""
        over = [number for number, (_, until) in self.backing_off.items() if until <= now]
        for number in over:
            del self.backing_off[number]
            self.last_fault_at = now
        return bool(over)

    def note_starting(self, node: str, deadline: float, now: float) -> None:
        self.starting[node] = deadline
        self._review(now)

    def note_started(self, node: str, now: float) -> None:
        del self.starting[node]
        self._review(now)

    def _review(self, now: float) -> None:
        impaired = dict(self._impaired)
        impaired["down"] = impaired["down"].union(self.starting)
        healed = [(fault.effect, fault.nodes) for fault, _ in self.backing_off.values()]
        holds = self.ready_at is not None and tolerated(self._target, [*impaired.items(), *healed])
        if holds != self.holds:
            self.holds = holds
            self.since = self._outage_since = now
