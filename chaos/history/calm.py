"""The faults in force, and whether the target promises to ride them out."""

import math
from bisect import bisect_right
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
        """When it was last disturbed. Every grace starts afresh then."""
        self.since_but_for_services = 0.0
        """The same, if supporting services are left out."""
        self.steady = False
        """The cluster has shown that it works, and nothing has disturbed it since."""
        self.faults: dict[int, FaultBegan] = {}
        """The faults in force, each with the nodes that it still holds."""
        self.last_fault_at: float | None = None
        """When a fault last began or ended."""
        self.starting: dict[str, float] = {}
        """The restarted nodes that have yet to answer, and when their time for that is up."""
        self.services_down: set[str] = set()
        self._service_back_at: dict[str, float] = {}
        self.caught_up_at = -math.inf
        """When a clock that was ahead is back where it has been. Its timers may wait until then."""
        self._outage_since = 0.0
        self._impaired: dict[Effect, set[str]] = {"down": set(target.nodes)}
        self._overloads: list[float] = []

    def under(self, node: str, *effects: Effect) -> bool:
        return any(node in self._impaired.get(effect, ()) for effect in effects)

    def is_meant_to_be_down(self, node: str) -> bool:
        """Or may be, in which case it is started again as the fault is undone."""
        return self.is_held(node, "down", *MAY_END_A_NODE)

    def is_held(self, node: str, *effects: Effect) -> bool:
        return any(each.effect in effects and node in each.nodes for each in self.faults.values())

    @property
    def hit(self) -> frozenset[str]:
        """The nodes that are down, starting, under a fault or at the far end of a faulty link."""
        far_ends = [each.others for each in self.faults.values() if each.effect in ("cut", "slow")]
        return frozenset(self.starting).union(*self._impaired.values(), *far_ends)

    def is_under_a_fault(self, name: str) -> bool:
        """Itself, or by its links."""
        return any(
            name in (*each.nodes, *each.others, *each.services) for each in self.faults.values()
        )

    @property
    def faults_are_tolerated(self) -> bool:
        return tolerated(self._target, [(each.effect, each.nodes) for each in self.faults.values()])

    @property
    def holds_with_every_service(self) -> bool:
        """What works while a service is down may yet break as it comes back."""
        return self.holds and not self.services_down

    def outage(self, now: float) -> float:
        """For how long the cluster has been beyond what it tolerates."""
        return 0.0 if self.holds else now - self._outage_since

    def overloaded(self, start: float, end: float) -> int:
        """In how many seconds of this time the machine was overloaded."""
        return bisect_right(self._overloads, end) - bisect_right(self._overloads, start)

    def note_overload(self, now: float) -> None:
        self._overloads.append(now)

    def begin(self, fault: FaultBegan) -> None:
        self.last_fault_at = fault.t
        if fault.disturbs:
            self.faults[fault.id] = fault

    def end(self, event: FaultEnded) -> None:
        self.last_fault_at = event.t
        # A fault that could not be undone stays, so the cluster is not blamed for it.
        if not event.undone or (fault := self.faults.pop(event.id, None)) is None:
            return
        if fault.offset > 0 and not tolerated(self._target, [(fault.effect, fault.nodes)]):
            self.caught_up_at = max(self.caught_up_at, event.t + fault.offset)
        if rest := [node for node in fault.nodes if node not in event.nodes]:
            self.faults[fault.id] = replace(fault, nodes=rest)

    def disturb(self, now: float, down: set[str]) -> None:
        self._impaired = {"down": down}
        for fault in self.faults.values():
            self._impaired.setdefault(fault.effect, set()).update(fault.nodes)
        self.since = self.since_but_for_services = now
        self.steady = False
        self._review(now)

    def note_service(self, name: str, now: float, *, is_down: bool) -> None:
        """Calm still holds, so that a service which the nodes do not need can hide nothing."""
        self.since, self.steady = now, False
        if is_down:
            self.services_down.add(name)
        else:
            self.services_down.discard(name)
            self._service_back_at[name] = now

    def service_down_since(self, start: float) -> str | None:
        """A service that has been down at some moment from then until now."""
        back = (name for name, at in self._service_back_at.items() if at > start)
        return min([*self.services_down, *back], default=None)

    def note_starting(self, node: str, deadline: float, now: float) -> None:
        self.starting[node] = deadline
        self._review(now)

    def note_started(self, node: str, now: float) -> None:
        del self.starting[node]
        self._review(now)

    def _review(self, now: float) -> None:
        impaired = dict(self._impaired)
        impaired["down"] = impaired["down"].union(self.starting)
        holds = self.ready_at is not None and tolerated(self._target, impaired.items())
        if holds != self.holds:
            self.holds = holds
            self.since = self.since_but_for_services = self._outage_since = now
