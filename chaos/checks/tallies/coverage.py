"""Coverage says what the faults of a run met, and what they never did."""

from collections import Counter
from typing import Any

from chaos.history import events as e
from chaos.history.exits import exited_under_a_fault
from chaos.history.result import Coverage, FaultResult
from chaos.history.state import Changes, State
from chaos.spec.dump import to_data
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Fault, Pick

_LIVE_STATES = ("pending", "running", "completing")


def fault_label(kind: str, step: Any) -> str:
    """`do` is told apart by its operation, and a fault on one process by its name."""
    body = step.get(kind) if isinstance(step, dict) else None
    if kind == "do" and body:
        return f"do {body['operation'] if isinstance(body, dict) else body}"
    if not (isinstance(body, dict) and (process := body.get("process"))):
        return kind
    return f"{kind} {process}" if isinstance(process, str) else f"{kind} a job's process"


class Tally:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.faults: dict[int, FaultResult] = {}
        self.round: int | None = None
        self._job_states: dict[int, list[str]] = {}
        self._coverage = Coverage()
        self._jobs: Counter[str] = Counter()
        self._leader: str | None = None

    def see(self, event: e.Event, state: State, changes: Changes) -> None:
        coverage = self._coverage
        match event:
            case e.JobsPoll():
                self._jobs["accepted"] += len(changes.ticks)
                coverage.requeues += sum(
                    _requeued(before, after)
                    for _, before, after in changes.transitions
                    if before and after
                )
            case e.LeaderPoll() if state.leader:
                coverage.failovers += self._leader not in (None, state.leader)
                self._leader = state.leader
            case e.Poll():
                pass
            case e.Answered() if changes.answered and changes.answered.operation == "submit":
                family = state.families.get(changes.answered.job)
                self._jobs[event.outcome] += len(family.kind.tasks) if family else 1
            case e.FaultBegan():
                self._job_states[event.id] = event.job_states
                self.faults[event.id] = FaultResult(
                    event.kind,
                    event.nodes,
                    event.t,
                    None if event.disturbs else event.t,
                    others=event.others,
                    services=event.services,
                    roles=event.roles,
                    step=event.step,
                    round=self.round,
                )
            case e.FaultProven():
                self._proven(self.faults[event.id], event)
            case e.FaultEnded() if event.undone:
                self.faults[event.id].until = event.t
            case e.FaultSkipped():
                coverage.skipped[event.kind] = coverage.skipped.get(event.kind, 0) + 1
            case e.NodeDown() if state.nodes[event.node].exited_unasked:
                is_explained = exited_under_a_fault(state, self._scenario.checks, event.node)
                if state.target.nodes[event.node].supervised or is_explained:
                    coverage.revivals[event.node] = coverage.revivals.get(event.node, 0) + 1
            case e.ServiceExited():
                coverage.revivals[event.name] = coverage.revivals.get(event.name, 0) + 1
            case e.RoundBegan():
                coverage.rounds = self.round = event.number
            case e.Rebuilt():
                coverage.rebuilds += 1
                self._jobs += state.finished
                self._leader = None

    def _proven(self, fault: FaultResult, event: e.FaultProven) -> None:
        fault.effective, fault.idle = event.effective, event.idle
        fault.bypasses = event.bypasses
        roles = [fault.roles.get(node, node) for node in fault.nodes if node not in event.spared]
        met = roles, self._job_states.pop(event.id)
        if not event.effective:
            return
        label = fault_label(fault.kind, fault.step)
        for table, names in zip(
            (self._coverage.roles, self._coverage.job_states), met, strict=True
        ):
            for name in dict.fromkeys(names):
                counts = table.setdefault(label, {})
                counts[name] = counts.get(name, 0) + 1

    def coverage(self, state: State) -> Coverage:
        coverage, soak = self._coverage, self._scenario.experiment.soak
        coverage.jobs = dict(self._jobs + state.finished)
        gaps = [gap for entry in soak.faults for gap in self._gaps(entry.fault)] if soak else []
        if soak and state.target.elects and not coverage.failovers:
            gaps.append("a failover")
        if soak and not coverage.requeues:
            gaps.append("a requeue")
        coverage.never = list(dict.fromkeys(gaps))
        return coverage

    def _gaps(self, fault: Fault) -> list[str]:
        target = self._scenario.target
        label = fault_label(fault.KIND, to_data(fault))
        if label not in self._coverage.roles:
            return [label]
        names = (fault.nodes.any or []) if isinstance(fault.nodes, Pick) else fault.nodes
        roles: set[str] = set()
        for node in target.victims(names):
            if not target.elects or not any(node in each for each in target.elections.values()):
                roles.add(target.group_of(node))
            elif node not in target.candidates:
                roles |= {f"{target.group_of(node)} {role}" for role in ("leader", "follower")}
            else:
                roles |= {str(names)} if names in ("leader", "follower") else {"leader", "follower"}
        mapped = {s for entry in target.observe.entries("jobs") for s in entry.states.values()}
        states = [each for each in _LIVE_STATES if each in mapped or not mapped]
        met = self._coverage.job_states.get(label, {})
        return [
            *(f"{label} on {role}" for role in sorted(roles - set(self._coverage.roles[label]))),
            *(f"{label} with a job {each}" for each in states if each not in met),
        ]


def _requeued(before: e.Row, after: e.Row) -> bool:
    back_in_line = before.state in ("running", "failed", "lost") and after.state == "pending"
    retried = (after.retries or 0) > (before.retries or 0) and before.state != "pending"
    return back_in_line or retried
