"""Polling uses a thread for each node and topic, so that one slow answer delays no other."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from chaos.clock import Flag
from chaos.cluster.base import Access, ClusterError, NoAnswer
from chaos.history.events import LedgerPoll, Poll, UsagePoll
from chaos.history.journal import Journal
from chaos.history.reads import entries_for
from chaos.observe.caller import Caller
from chaos.observe.executions import LedgerFile
from chaos.observe.observer import Observer
from chaos.observe.own_list import read_own_list
from chaos.observe.statuses import Statuses
from chaos.spec.target import TOPICS

_LEDGER_EVERY = 0.25
_LEAST_PERIOD = 0.05
"""Speed brings no two polls closer than this many true seconds, since each costs the same."""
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
        self._keeps_a_list = not target.lists_jobs
        self._statuses = (
            Statuses(target.observe.job, caller, journal) if target.observe.job else None
        )
        if target.ledger:
            self._reads.append(("ledger", _LEDGER_EVERY, LedgerFile(cluster).read))

    def start(self) -> None:
        clock = self._journal.clock
        for topic, every, read in self._reads:
            self._alarms.append((topic, alarm := clock.flag()))
            clock.start(partial(self._guarded, partial(self._loop, every, read, alarm)))
        if self._statuses:
            clock.start(partial(self._guarded, partial(self._ask_statuses, self._statuses)))

    def hurry(self, only: str | None = None) -> None:
        """Reads everything now, or one topic, ahead of its time."""
        for topic, alarm in self._alarms:
            feeds_the_list = self._keeps_a_list and topic in ("ledger", LedgerPoll.TOPIC)
            if only in (None, topic) or (only == "jobs" and feeds_the_list):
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
        every = max(every, min(every, _LEAST_PERIOD) * journal.clock.speed)
        while not self._closed:
            alarm.clear()
            start = journal.now()
            if poll := read():
                poll.start = start
                self._record(poll)
            alarm.wait(start + every - journal.now())

    def _record(self, poll: Poll) -> None:
        with self._journal.locked() as state:
            if not self._closed:
                self._journal.record(poll)
                if self._keeps_a_list and isinstance(poll, LedgerPoll):
                    self._journal.record(read_own_list(state, self._statuses))

    def _ask_statuses(self, statuses: Statuses) -> None:
        journal = self._journal
        pause = journal.clock.flag()
        while not self._closed:
            next_at = journal.now() + statuses.ask_some()
            pause.wait(next_at - journal.now())

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            if not self._closed:
                self._journal.abort(str(error) if isinstance(error, ClusterError) else repr(error))
