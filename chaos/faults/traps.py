"""A trap catches and holds the message or sync that a wait is for. A hold is a fault too."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from typing import Literal, cast

from chaos.clock import Flag
from chaos.cluster.base import ClusterError, Hold, Messages, Syncs
from chaos.cluster.needs import Need, might_hit
from chaos.faults.base import Tools
from chaos.faults.disconnect import ends_of
from chaos.faults.select import Names, select
from chaos.faults.turns import Turns
from chaos.history import events as e
from chaos.history.points import HOLD, Message
from chaos.relay.names import EMPTY
from chaos.spec import steps as s
from chaos.spec.patterns import PatternTooSlow, Regex
from chaos.spec.target import Target

ANY_MESSAGE = s.Wait(request=Regex("."))
"""A cluster that is prepared for this wait has a relay on every link."""
_MOST_SHOWN = 12


def need_of(wait: s.Wait, target: Target) -> Need:
    if wait.sync:
        return Need(wait, Syncs)

    def side(selector: s.Selector) -> list[str]:
        pool = selector.pool if isinstance(selector, s.Pick) else selector
        return target.members(pool) or [*might_hit(selector, target), *target.spares("all")]

    sides = side(wait.nodes or "all"), side(wait.to) if wait.to else None
    return Need(wait, Messages, services=not wait.to, relayed=sides)


class Trap:
    def __init__(self, wait: s.Wait, nodes: list[str], to: list[str] | None, flag: Flag) -> None:
        self.wait, self.nodes, self._to = wait, nodes, to
        self._side = "sync" if wait.sync else "reply" if wait.request is None else "request"
        self.left = wait.nth or 1
        self.others: dict[str, None] = {}
        """These are the names of a few messages that came and did not match the trap's pattern."""
        self.hold: Hold | None = None
        self.caught = flag
        self.fault, self.is_proven = 0, False
        self.turns = Turns()

    def is_for(self, message: Message) -> bool:
        if not (self._is_on_its_links(message) and message.side == self._side):
            return False
        if self._matches(message.name):
            return True
        if len(self.others) < _MOST_SHOWN:
            self.others[message.name] = None
        return False

    def must_take_turns(self, message: Message) -> bool:
        """Tells whether the message is a request whose answer the trap may have to count."""
        counts_answers = self._side == "reply" and (self.wait.nth or 1) > 1 and self.left > 0
        is_a_request = message.side == "request" and self._is_on_its_links(message)
        names = message.name, message.name + EMPTY
        return counts_answers and is_a_request and any(map(self._matches, names))

    def _is_on_its_links(self, message: Message) -> bool:
        return message.node in self.nodes and (self._to is None or message.to in self._to)

    def _matches(self, name: str) -> bool:
        """The pattern also matches as plain text, as a name that we show has a star for an id."""
        pattern = self.wait.request or self.wait.reply or self.wait.file
        return not pattern or pattern in name or bool(pattern.search(name))


class Traps:
    def __init__(self, tools: Tools, names: Names, fault_numbers: Iterator[int]) -> None:
        self._cluster, self._journal, self._safe = tools.cluster, tools.journal, tools.crew.safe
        self._names, self._numbers = names, fault_numbers
        self._traps: list[Trap] = []
        self._lock, self._changing = threading.Lock(), threading.Lock()
        self._onlooker: Callable[[Message], None] | None = None
        self._overheard_syncs: list[str] = []
        self._watches_messages, self._watched_syncs = False, set[str]()

    def arm(self, wait: s.Wait) -> Trap:
        with self._journal.locked() as state:
            nodes = select(wait.nodes or "all", state, self._names, Random(0))
            to = select(wait.to, state, self._names, Random(0)) if wait.to else None
        with self._lock:
            self._traps.append(trap := Trap(wait, nodes, to, self._journal.clock.flag()))
        self._watch()
        return trap

    def overhear(self, onlooker: Callable[[Message], None] | None, syncs_of: list[str]) -> None:
        """Tells `onlooker` of all named messages and these nodes' syncs, until None is given."""
        self._onlooker, self._overheard_syncs = onlooker, syncs_of
        self._watch()

    def take(self, trap: Trap, timeout: float) -> bool:
        """Waits for a catch, and names its nodes. Without one, ends the trap and returns False."""
        self._journal.wait(lambda state: trap.hold, timeout)
        with self._lock:
            trap.left, hold = -1, trap.hold
        if name := trap.wait.as_:
            ends = (hold.message.node, hold.message.to) if hold else ("", "")
            for alias, end in zip((name, s.peer_of(name)), ends, strict=True):
                self._names.nodes[alias] = [end] if end in self._cluster.target.nodes else []
        if not (hold and self._prove(trap, hold)):
            self.end(trap)
            return False
        return True

    def why_empty(self, trap: Trap) -> str:
        """Says what came in place of the message that the trap was waiting for."""
        said = [f"there came {'; '.join(trap.others)}"] if trap.others else []
        if isinstance(self._cluster, Messages) and not trap.wait.sync:
            links = self._cluster.relayed_links().items()
            said += [
                f"{a} to {b} carries {what}" for (a, b), what in links if what and a in trap.nodes
            ]
        return "; ".join(said)

    def end(self, trap: Trap, *, loses: bool = False) -> None:
        """Lets go of what the trap holds, or drops it if `loses`. A second call does nothing."""
        with self._lock:
            if trap not in self._traps:
                return
            self._traps.remove(trap)
        if hold := trap.hold:
            self._prove(trap, hold)
            if loses:
                hold.drop()
            hold.let_go()
        self._watch()
        if hold:
            self._journal.record(e.FaultEnded(trap.fault, self._ends(hold.message)[0]))

    def end_all(self) -> None:
        for trap in list(self._traps):
            with suppress(ClusterError):  # The watchdog tells of a relay that has gone.
                self.end(trap)

    def _prove(self, trap: Trap, hold: Hold) -> bool:
        if trap.is_proven:
            return True
        trap.is_proven, why = True, ""
        try:
            hold.prove()
        except ClusterError as error:
            why = str(error)
        self._journal.record(e.FaultProven(trap.fault, not why, why))
        return not why

    def _watch(self) -> None:
        """Makes the runtime hold what is wanted now, and forget what it was told to ignore."""
        with self._changing:
            traps = list(self._traps)
            is_wanted = bool(self._onlooker) or any(not each.wait.sync for each in traps)
            if is_wanted or self._watches_messages:
                cast(Messages, self._cluster).watch_messages(self._hear if is_wanted else None)
            self._watches_messages = is_wanted
            syncs: dict[str, Literal["before", "after"]]
            syncs = dict.fromkeys(self._overheard_syncs, "after")
            syncs |= {node: x.wait.sync for x in traps if x.wait.sync for node in x.nodes}
            cluster, side_by_side = cast(Syncs, self._cluster), self._journal.clock.side_by_side
            watched, self._watched_syncs = self._watched_syncs, set(syncs)
            side_by_side(lambda node: cluster.unwatch_syncs(node), watched - syncs.keys())
            side_by_side(
                lambda node: cluster.watch_syncs(node, syncs[node], self._hear),
                syncs.keys() - watched,
            )

    def _hear(self, hold: Hold) -> None:
        message = hold.message._replace(name=self._safe(hold.message.name))
        with self._lock:
            if onlooker := self._onlooker:
                onlooker(message)
            try:
                wanted = [each for each in self._traps if each.left > 0 and each.is_for(message)]
                counting = [each for each in self._traps if each.must_take_turns(message)]
            except PatternTooSlow as error:
                self._journal.abort(f"a `wait` was given up: {error}")
                wanted = counting = []
            catcher = next((trap for trap in wanted if trap.left == 1), None)
            for trap in wanted:
                trap.left -= trap is catcher or trap.left > 1
                trap.turns.note_answer()
            if catcher:
                self._catch(catcher, hold, message)
            elif counting:
                counting[0].turns.admit(hold)
            else:
                # The lock stays held, or a trap that is armed meanwhile would miss this name.
                hold.let_go(ignore=not (wanted or onlooker))

    def _catch(self, trap: Trap, hold: Hold, message: Message) -> None:
        nodes, others, services = self._ends(message)
        effect: s.Effect = "part" if message.side == "sync" else "cut"
        step = {HOLD: {message.side: message.name}}
        with self._journal.locked() as state:
            trap.fault, trap.hold = next(self._numbers), hold
            roles = {node: state.role(node) for node in nodes + others}
            self._journal.record(
                e.FaultBegan(
                    trap.fault, HOLD, effect, nodes, others, step, roles, services=services
                )
            )
        trap.caught.set()

    def _ends(self, message: Message) -> tuple[list[str], list[str], list[str]]:
        return ends_of(message.node, message.to, self._cluster.target)
