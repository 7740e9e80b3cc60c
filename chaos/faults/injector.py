"""Applies, proves and undoes faults, and puts each of those on record."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from random import Random

from chaos.cluster.base import ClusterError, Runtime
from chaos.faults.base import Action, Idle, NoEffect, Tools
from chaos.faults.disk import DiskFullAction
from chaos.faults.down import KillAction, StopAction
from chaos.faults.link import LinkAction, Links
from chaos.faults.operation import DoAction
from chaos.faults.pause import PauseAction
from chaos.faults.select import Names, callee, select
from chaos.faults.signal import SignalAction
from chaos.faults.throttle import ThrottleAction
from chaos.history import events as e
from chaos.history.calm import tolerated
from chaos.history.journal import Journal
from chaos.history.state import State
from chaos.spec import steps as s
from chaos.spec.dump import in_words, to_data

ACTIONS: dict[type[s.Fault], type[Action]] = {
    s.Partition: LinkAction,
    s.Latency: LinkAction,
    s.Bandwidth: LinkAction,
    s.Kill: KillAction,
    s.Stop: StopAction,
    s.Restart: StopAction,
    s.Pause: PauseAction,
    s.Signal: SignalAction,
    s.Throttle: ThrottleAction,
    s.DiskFull: DiskFullAction,
    s.Do: DoAction,
}
_PATIENCE = 3.0
"""How long a fault waits for a node to hit, since a role can be vacant for a poll or two."""


class Injected:
    def __init__(self, number: int, action: Action) -> None:
        self.id, self.action = number, action
        self.nodes = list(action.nodes)
        """Those that it still holds."""
        self.proven = False


class Injector:
    def __init__(
        self,
        cluster: Runtime,
        journal: Journal,
        operate: Callable[[str, str, str | None], e.Answered],
        ids: Iterator[int],
    ) -> None:
        self._journal, self._ids = journal, ids
        self._tools = Tools(cluster, journal, operate, Links(cluster).set)
        self._busy = {node: journal.clock.lock() for node in cluster.target.nodes}
        self.names = Names()
        self.in_force: list[Injected] = []
        self._idle: list[Injected] = []

    def inject(self, step: s.Fault) -> Injected | None:
        """Returns the fault if it is now in force."""
        journal = self._journal
        while True:
            with journal.locked() as state:
                action = self._choose(step, state)
            if action is None:
                if step.optional or not journal.wait(
                    lambda now: self._choose(step, now), _PATIENCE
                ):
                    why = f"no node or link can take `{in_words(step)}`"
                    journal.record(e.FaultSkipped(step.KIND, why, step.optional))
                    return None
                continue
            with self._claimed(action, action.nodes + action.others):
                # Another fault may have changed things while we waited for these nodes.
                with journal.locked() as state:
                    again = self._choose(step, state)
                    if not again or (again.nodes, again.others) != (action.nodes, action.others):
                        continue
                    fault = self._begin(action, state)
                self._apply(fault)
            if fault.nodes and isinstance(step, s.Restart):
                self.undo(fault)
            return fault if fault.nodes else None

    def undo(self, fault: Injected, only: list[str] | None = None) -> None:
        action = fault.action
        with self._claimed(action, fault.nodes):
            with self._journal.locked():
                nodes = [node for node in fault.nodes if only is None or node in only]
                self._release(fault, nodes)
            if not nodes:
                return
            self._prove(fault)
            # A node that exits as soon as it is started again has crashed.
            if action.effect == "down":
                self._journal.record(e.FaultEnded(fault.id, nodes))
            try:
                action.undo(nodes)
            except ClusterError as error:
                self._journal.record(e.FaultEnded(fault.id, nodes, undone=False, why=str(error)))
                self._journal.abort("the run cannot go on with a fault that it could not undo")
                return
            if action.effect != "down":
                self._journal.record(e.FaultEnded(fault.id, nodes))

    def undo_step(self, step: s.Undo) -> None:
        with self._journal.locked() as state:
            nodes = select(step.nodes, state, self.names, Random(0))
        for fault in list(self.in_force):
            action = fault.action
            if action.effect in step.EFFECTS:
                # Healing the whole far side of a link fault heals the near side too.
                far_side = isinstance(action, LinkAction) and set(action.others) <= set(nodes)
                self.undo(fault, None if far_side else nodes)

    def undo_all(self, *, keep_tolerated: bool) -> None:
        target = self._tools.cluster.target
        kept: list[tuple[s.Effect, list[str]]] = []
        for fault in list(self.in_force):
            hit = (fault.action.effect, fault.nodes)
            if keep_tolerated and tolerated(target, [*kept, hit]):
                kept.append(hit)
            else:
                self.undo(fault)

    def prove_the_rest(self) -> None:
        """For a run that ends early, with faults still in force."""
        for fault in list(self.in_force):
            self._prove(fault)

    def doubt_unused_links(self) -> None:
        """At the end of the cluster's life, since a link may be used only now and then."""
        while self._idle:
            action = self._idle.pop(0).action
            if not action.was_ever_in_the_way():
                step = in_words(action.step)
                path = "these links" if action.effect == "cut" else "a declared port on these links"
                said = f"`{step}` could have no effect: the system never used {path}"
                self._journal.record(e.Doubted(said, "fault", step=step))

    def _choose(self, step: s.Fault, state: State) -> Action | None:
        kind, random = ACTIONS[type(step)], Random(step.draw)

        def hit(selector: s.Selector) -> list[str]:
            return select(selector, state, self.names, random, lambda n: kind.can_hit(state, n))

        nodes, others, jobs = hit(step.nodes) if step.nodes else [], [], []
        if isinstance(step, s.LinkFault):
            far = step.from_ or "all"
            others = select(far, state, self.names, random, lambda node: node not in nodes)
        elif isinstance(step, s.Do):
            operation = state.target.operations[step.operation]
            jobs = self.names.jobs.get(step.job or "", [])
            if step.job and not all(_has_id(state, job) for job in jobs or [""]):
                return None
            if not step.nodes and (jobs or operation.nodes == "owner"):
                node = callee(state, step.operation, jobs[0] if jobs else None, random)
                nodes = hit(node) if node else []
            elif not step.nodes:
                nodes = hit(operation.nodes)
            if operation.stops and nodes:
                nodes, others = hit(operation.stops), nodes
        action = kind(step, nodes, others, self._tools)
        action.jobs = jobs
        return action if nodes and getattr(action, "pairs", True) else None

    def _begin(self, action: Action, state: State) -> Injected:
        step, fault = action.step, Injected(next(self._ids), action)
        if step.as_:
            self.names.nodes[step.as_] = list(action.nodes)
        self._journal.record(
            e.FaultBegan(
                fault.id,
                step.KIND,
                action.effect,
                list(action.nodes),
                action.others,
                to_data(step),
                {node: state.role(node) for node in action.nodes + action.others},
                sorted({job.state for job in state.jobs.ours.values() if job.truth} - e.FINAL),
                disturbs=_disturbs(action),
            )
        )
        self.in_force.append(fault)
        return fault

    def _apply(self, fault: Injected) -> None:
        action = fault.action
        works = self._attempt(fault, action.apply)
        if works and not isinstance(action, LinkAction):
            works = self._prove(fault)
        with self._journal.locked() as state:
            down = [node for node in fault.nodes if not state.nodes[node].up]
            for other in list(self.in_force):
                if other.action.effect == "paused":
                    self._end(other, [node for node in other.nodes if node in down])
            if action.effect == "none" or (action.effect == "down" and not works):
                spared = [n for n in fault.nodes if action.effect == "none" or n not in down]
                self._end(fault, spared)

    def _prove(self, fault: Injected) -> bool:
        if fault.proven or not self._attempt(fault, fault.action.prove):
            return False
        fault.proven = True
        self._journal.record(e.FaultProven(fault.id, True))
        return True

    def _attempt(self, fault: Injected, work: Callable[[], None]) -> bool:
        try:
            work()
        except Idle:
            fault.proven = True
            self._idle += [] if fault.action.step.optional else [fault]
            self._journal.record(e.FaultProven(fault.id, False, idle=True))
            return False
        except (NoEffect, ClusterError) as error:
            # A soak draws its faults blindly, so some are bound to find nothing to bite on.
            excused = isinstance(error, NoEffect) and fault.action.step.optional
            fault.proven = True
            self._journal.record(e.FaultProven(fault.id, False, "" if excused else str(error)))
            return False
        return True

    def _end(self, fault: Injected, nodes: list[str]) -> None:
        """For nodes on which there is nothing to undo."""
        self._release(fault, nodes)
        if nodes and _disturbs(fault.action):
            self._journal.record(e.FaultEnded(fault.id, nodes))

    def _release(self, fault: Injected, nodes: list[str]) -> None:
        fault.nodes = [node for node in fault.nodes if node not in nodes]
        if not fault.nodes and fault in self.in_force:
            self.in_force.remove(fault)

    @contextmanager
    def _claimed(self, action: Action, nodes: list[str]) -> Iterator[None]:
        with ExitStack() as locks:
            if action.EXCLUSIVE:
                for node in sorted(set(nodes)):
                    locks.enter_context(self._busy[node])
            yield


def _disturbs(action: Action) -> bool:
    """An operation on a job is everyday use, and buys the cluster no new grace."""
    return action.effect != "none" or not action.jobs


def _has_id(state: State, key: str) -> bool:
    job = state.jobs.live.get(key)
    return bool(job.id if job else state.jobs.last_row(key))
