"""The injector applies, proves and undoes faults, and records each of those events."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import permutations
from random import Random

from chaos.cluster.base import ClusterError, Runtime
from chaos.faults.base import Action, Crew, Idle, NoEffect, Tools
from chaos.faults.link import LinkShares
from chaos.faults.registry import action_of
from chaos.faults.select import Names, Picker, select
from chaos.faults.traps import Trap, Traps
from chaos.history import events as e
from chaos.history.calm import tolerated
from chaos.history.journal import Journal
from chaos.history.state import State
from chaos.spec import steps as s
from chaos.spec.dump import in_words, to_data

_PATIENCE = 5.0
"""A fault waits this long for a node, since a role can be vacant or a node about to start."""
_TO_SIGNAL = 0.5
"""After this long a node has been asked to stop, and may need the held message to do so."""


class Injected:
    def __init__(self, number: int, action: Action) -> None:
        self.id, self.action = number, action
        self.nodes = list(action.nodes)
        """The fault is still in force on these nodes."""
        self.proven = False
        self.overdue: set[str] = set()
        """The fault is to be undone on these nodes as soon as nothing blocks that."""
        self.trap: Trap | None = None
        """This trap was holding a message or a sync when the fault began."""


class Injector:
    def __init__(self, cluster: Runtime, journal: Journal, crew: Crew, ids: Iterator[int]) -> None:
        self._journal, self._ids = journal, ids
        self._tools = Tools(cluster, journal, crew, LinkShares(cluster).set, set())
        self._busy = {node: journal.clock.lock() for node in cluster.target.nodes}
        self.names = Names()
        self.traps = Traps(self._tools, self.names, ids)
        self.in_force: list[Injected] = []
        self._idle: list[Injected] = []

    def inject(self, step: s.Fault, trap: Trap | None = None) -> Injected | None:
        """Applies the step, and returns the fault if it is in force. `trap` holds until then."""
        journal = self._journal
        while True:
            with journal.locked() as state:
                action = self._choose(step, state, trap)
            if action is None:
                if step.optional or not journal.wait(
                    lambda now: self._choose(step, now, trap), _PATIENCE
                ):
                    why = f"no node or link can take `{in_words(step)}`"
                    journal.record(e.FaultSkipped(step.KIND, why, step.optional))
                    if trap:
                        self.traps.end(trap)
                    return None
                continue
            with self._claimed(action, action.nodes + action.others):
                # Another fault may have changed things while we waited for these nodes.
                with journal.locked() as state:
                    again = self._choose(step, state, trap)
                    if not again or (again.nodes, again.others) != (action.nodes, action.others):
                        continue
                    fault = self._begin(action, state)
                fault.trap = trap
                self._apply(fault)
            if fault.nodes and action.is_undone_at_once:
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
            if not (fault.nodes and action.PROVEN_AT_LAST_UNDO):
                self._prove(fault)
            # A node that exits as soon as it is started again has crashed.
            if action.effect == "down":
                self._journal.record(e.FaultEnded(fault.id, nodes))
            try:
                action.undo(nodes)
                if fault.trap and not fault.nodes:
                    self.traps.end(fault.trap)
                if action.effect != "down":
                    self._journal.record(e.FaultEnded(fault.id, nodes, backoff=action.backoff))
                if action.effect in s.MAY_END_A_NODE:
                    self._start_the_dead(nodes)
            except ClusterError as error:
                self._journal.record(e.FaultEnded(fault.id, nodes, undone=False, why=str(error)))
                self._journal.abort("the run cannot go on with a fault that it could not undo")
                return
        for other in [each for each in self.in_force if each.overdue and each is not fault]:
            self.end(other, list(other.overdue))

    def _start_the_dead(self, nodes: list[str]) -> None:
        """Starts the nodes that died under the fault. The supervisor sees to any later death."""
        with self._journal.locked() as state:
            dead = [
                name
                for name in nodes
                if not (node := state.nodes[name]).up
                and node.up_since <= node.may_exit_until
                and not state.calm.is_meant_to_be_down(name)
            ]
        self._journal.clock.side_by_side(self._tools.crew.revive, dead)

    def end(self, fault: Injected, only: list[str] | None = None) -> None:
        """Undoes the fault now, or as soon as the fault that blocks the undo is itself undone."""
        with self._journal.locked() as state:
            is_blocked = bool(fault.action.blockers(state))
            fault.overdue = set(fault.nodes if only is None else only) if is_blocked else set()
        if not is_blocked:
            self.undo(fault, only)

    def undo_step(self, step: s.Undo) -> None:
        with self._journal.locked() as state:
            nodes = select(step.nodes, state, self.names, Random(0))
        for fault in list(self.in_force):
            if fault.action.undone_as in step.EFFECTS:
                self.end(fault, fault.action.freed_by(nodes))

    def undo_all(self, *, keep_tolerated: bool) -> None:
        target = self._tools.cluster.target
        kept: list[Injected] = []
        with self._journal.locked() as state:
            # An operation is undone by calling a node, which the other faults may prevent.
            faults = sorted(
                self.in_force,
                key=lambda each: (
                    each.action.effect == "changed",
                    bool(each.action.blockers(state)),
                ),
            )
        for fault in faults:
            hits = [(each.action.effect, each.nodes) for each in (*kept, fault)]
            if keep_tolerated and tolerated(target, hits):
                kept.append(fault)
            else:
                self._make_way(fault, kept)
                self.undo(fault)

    def _make_way(self, fault: Injected, kept: list[Injected]) -> None:
        with self._journal.locked() as state:
            blockers = fault.action.blockers(state)
        for other in kept:
            if blockers.intersection(other.nodes) and other.action.effect in ("down", "paused"):
                if not other.action.step.optional:
                    lifted, undone = (in_words(each.action.step) for each in (other, fault))
                    said = f"`{lifted}` could not stay for the settle, as `{undone}` needs its node"
                    self._journal.record(e.Doubted(said, "fault", step=lifted))
                self.undo(other)

    def prove_the_rest(self) -> None:
        """Proves the faults that are still in force when a run ends early."""
        for fault in list(self.in_force):
            self._prove(fault)

    def survey_links(self) -> None:
        cluster = self._tools.cluster
        if cluster.needs.links:
            pairs = permutations([*cluster.target.nodes, *cluster.services()], 2)
            counts = cluster.traffic(filter(cluster.linked, pairs), proxied=False)
            self._tools.used_links.update(pair for pair, count in counts.items() if count)

    def doubt_unused_links(self) -> None:
        """Raises a doubt for each idle fault whose links the system never used.

        This is for the end of the cluster's life, since a link may be used only now and then.
        """
        while self._idle:
            action = self._idle.pop(0).action
            if why := action.why_useless():
                step = in_words(action.step)
                said = f"`{step}` could have no effect: {why}"
                self._journal.record(e.Doubted(said, "fault", step=step))

    def _choose(self, step: s.Fault, state: State, trap: Trap | None) -> Action | None:
        picker = Picker(state, self.names, Random(step.draw), trap.hold if trap else None)
        return action_of(step).aim(step, picker, self._tools)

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
                disturbs=action.disturbs,
                services=action.services,
                offset=action.offset,
            )
        )
        self.in_force.append(fault)
        if action.effect in s.MAY_END_A_NODE:
            for node in action.nodes:
                self._tools.crew.tend(node)
        return fault

    def _apply(self, fault: Injected) -> None:
        action = fault.action
        if (trap := fault.trap) and action.IS_GRADUAL:
            self._journal.clock.start(partial(self._let_go_soon, trap))
        works = self._attempt(fault, action.apply)
        if trap and trap.hold:
            fate = action.fate_of(trap.hold.message) if works else "passes"
            if fate != "waits":
                self.traps.end(trap, loses=fate == "lost")
        if works and not action.PROVEN_AT_END:
            works = self._prove(fault)
        with self._journal.locked() as state:
            down = [node for node in fault.nodes if not state.nodes[node].up]
            for other in list(self.in_force):
                if other.action.effect == "paused":
                    self._end(other, [node for node in other.nodes if node in down])
            if action.effect == "down" and not works:
                self._end(fault, [node for node in fault.nodes if node not in down])
            elif action.effect == "none" or (action.has_missed and not works):
                self._end(fault, fault.nodes)

    def _let_go_soon(self, trap: Trap) -> None:
        self._journal.clock.true.flag().wait(_TO_SIGNAL)
        with suppress(ClusterError):
            self.traps.end(trap)

    def _prove(self, fault: Injected) -> bool:
        if fault.proven or not self._attempt(fault, fault.action.prove):
            return False
        fault.proven = True
        bypasses, spared = self._bypasses(fault.action), fault.action.spared
        self._journal.record(e.FaultProven(fault.id, True, bypasses=bypasses, spared=spared))
        if spared and not fault.action.step.optional:
            step = in_words(fault.action.step)
            said = f"`{step}` found nothing to hit on {', '.join(spared)}"
            self._journal.record(e.Doubted(said, "fault", spared[0], step=step))
        return True

    def _bypasses(self, action: Action) -> list[str]:
        for way in action.bypasses:
            if way.is_unlisted:
                said = (
                    f"{action.step.KIND} missed connections to {way.listener}:{way.port}, opened "
                    "before we knew of that port; add it to the node's `ports` or the service's "
                    "`expose`, or accept this with the target's `direct`"
                )
                self._journal.record(e.Doubted(said, "fault", way.listener))
        return [f"{way.opener} to {way.listener}:{way.port}" for way in action.bypasses]

    def _attempt(self, fault: Injected, work: Callable[[], None]) -> bool:
        try:
            work()
        except Idle:
            fault.proven = True
            self._idle += [] if fault.action.step.optional else [fault]
            bypasses = self._bypasses(fault.action)
            self._journal.record(e.FaultProven(fault.id, False, idle=True, bypasses=bypasses))
            return False
        except (NoEffect, ClusterError) as error:
            # A soak draws its faults blindly, so some are bound to find nothing to act on.
            excused = isinstance(error, NoEffect) and fault.action.step.optional
            fault.proven = True
            self._journal.record(e.FaultProven(fault.id, False, "" if excused else str(error)))
            return False
        return True

    def _end(self, fault: Injected, nodes: list[str]) -> None:
        """Ends the fault for nodes on which there is nothing to undo."""
        self._release(fault, nodes)
        if nodes and fault.action.disturbs:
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
