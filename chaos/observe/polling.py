"""A thread for each node and topic, so that one slow answer delays no other."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from chaos.clock import Flag
from chaos.cluster.base import Access, ClusterError, NoAnswer
from chaos.history.events import Poll, UsagePoll
from chaos.history.journal import Journal
from chaos.history.reads import entries_for
from chaos.observe.caller import Caller
from chaos.observe.executions import LedgerFile
from chaos.observe.observer import Observer
from chaos.spec.target import TOPICS

_LEDGER_EVERY = 0.25
_Read = Callable[[], Poll | None]


class Polling:
    def __init__(self, cluster: Access, caller: Caller, journal: Journal) -> None:
        self._cluster, self._journal = cluster, journal
        self._closed = False
        self._alarms: list[tuple[str, Flag]] = []
        target = cluster.target
        self._reads: list[tuple[str, float, _Read]] = [
            (
                topic,
                min(
                    e.every
                    for e in target.observe.entries(topic)
                    if node in target.members(e.nodes)
                ),
                partial(
                    self._observe, Observer(caller, node, topic, has_families=target.has_families)
                ),
            )
            for topic in TOPICS
            for node in target.observed(topic)
        ]
        if target.ledger:
            self._reads.append(("ledger", _LEDGER_EVERY, LedgerFile(cluster).read))

    def start(self) -> None:
        clock = self._journal.clock
        for topic, every, read in self._reads:
            self._alarms.append((topic, alarm := clock.flag()))
            clock.start(partial(self._loop, every, read, alarm))

    def hurry(self, only: str | None = None) -> None:
        """Reads everything now, or one topic, ahead of its time."""
        for topic, alarm in self._alarms:
            if only in (None, topic):
                alarm.set()

    def stop(self) -> None:
        """Reads that are under way are left to end by themselves, and are not recorded."""
        with self._journal.locked():
            self._closed = True
        self.hurry()

    def measure_usage(self, nodes: list[str]) -> None:
        for node in nodes:
            start = self._journal.now()
            with suppress(NoAnswer):  # Then `growth` has one point less to go by.
                self._journal.record(UsagePoll(self._cluster.usage(node), node=node, start=start))

    def _observe(self, observer: Observer) -> Poll | None:
        with self._journal.locked() as state:
            awake = state.awake(observer.node)
            entries = entries_for(state, observer.node, observer.topic) if awake else []
        return observer.poll(entries) if entries else None

    def _loop(self, every: float, read: _Read, alarm: Flag) -> None:
        journal = self._journal
        try:
            while not self._closed:
                alarm.clear()
                start = journal.now()
                if poll := read():
                    poll.start = start
                    with journal.locked():
                        if not self._closed:
                            journal.record(poll)
                alarm.wait(start + every - journal.now())
        except Exception as error:
            if not self._closed:
                journal.abort(str(error) if isinstance(error, ClusterError) else repr(error))
