"""The recorder is the one place where events get their time and are judged, in one order.

Only that happens under the lock. Storing, logs and users' checks each have a consumer.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from chaos.checks.judging.judge import Deferred, Judge
from chaos.clock import Clock, Flag
from chaos.cluster.base import ServiceExit
from chaos.history import events as e
from chaos.history.exits import may_be_explained
from chaos.history.journal import Stopped
from chaos.history.result import Finding
from chaos.history.state import State
from chaos.observe.secrets import Secrets
from chaos.run.consumer import Consumer
from chaos.run.errors import explain
from chaos.run.log_keeper import LogKeeper
from chaos.store.folder import RunFolder

_STALL, _LEAST_STALL = 1.0, 0.4
"""A stall is a second of the cluster's time, but never less than this much of a true one."""
_PULSE = 0.1
_FLUSH_EVERY = 0.5
_MOST_LOOKS = 1000
_LOOK_PATIENCE = 10.0
_PINNED_DOUBTS = 10
"""The logs around so many doubts are kept, as they are around each finding."""
_ROUTINE = (e.Poll, e.Asked, e.Answered, e.Withheld, e.Overloaded)


class Recorder:
    def __init__(
        self,
        judge: Judge,
        folder: RunFolder,
        secrets: Secrets,
        clock: Clock,
        overload: Callable[[], float],
    ) -> None:
        self.judge, self.clock, self._folder, self._secrets = judge, clock, folder, secrets
        self.stopping = clock.flag()
        self.news: queue.SimpleQueue[e.Event | Finding] = queue.SimpleQueue()
        """This holds what is worth showing while the run goes on."""
        self.stop_at: Callable[[Finding], bool] = lambda finding: False
        self._lock = threading.RLock()
        self._waiters: list[Flag] = []
        self._origin = clock.now()
        self._alive_at = 0.0
        self._storing, self._ended = True, False
        self._closed = clock.true.flag()
        self._storage = Consumer(clock.true, self._storage_failed)
        self._looks = Consumer(clock.true, self._broke_down)
        self._looking = ""
        """This is the user's check that is running now."""
        self.logs = LogKeeper(self, folder.logs, secrets, judge.scenario, self._storage_failed)
        judge.defer = self._defer
        clock.start(partial(self._pulse, overload))

    def now(self) -> float:
        return round(self.clock.now() - self._origin, 4)

    def record(self, event: e.Event) -> None:
        event = self._secrets.hide_in(event)
        with self._lock:
            self._notice_stall()
            self._append(event)

    @contextmanager
    def locked(self) -> Iterator[State]:
        with self._lock:
            yield self.judge.state

    def wait(self, condition: Callable[[State], object], timeout: float) -> bool:
        deadline, changed = self.now() + timeout, self.clock.flag()
        while True:
            with self._lock:
                self.raise_if_stopped()
                if (met := bool(condition(self.judge.state))) or self.now() >= deadline:
                    return met
                changed.clear()
                self._waiters.append(changed)
            changed.wait(deadline - self.now() + 0.0001)

    def sleep_until(self, moment: float) -> None:
        self.stopping.wait(moment - self.now())
        self.raise_if_stopped()

    def raise_if_stopped(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def abort(self, why: str, kind: e.DoubtKind = "internal") -> None:
        with self._lock:
            if not self.stopping.is_set():
                self.record(e.Doubted(why, kind))
            self.stopping.set()
            self._wake()
        self.logs.feed.abort()

    def catch_up(self) -> None:
        """Waits until the logs and the users' checks have dealt with all that came before."""
        self.logs.drain()
        if not self._looks.drain(_LOOK_PATIENCE):
            self._abandon(self._looking, f"it gave no answer within {_LOOK_PATIENCE:g}s")

    def flush(self) -> None:
        self._store(self._folder.history.flush)
        self._storage.drain()

    def close(self) -> None:
        """Nothing is recorded after this, so the live verdict is that of the stored history."""
        self.catch_up()
        self.logs.close()
        self.flush()
        with self._lock:
            self.record(e.Ended(early=self.stopping.is_set()))
            self._ended = True
        self._store(self._folder.history.close)
        self._storage.drain()
        self._folder.release()
        for part in (self._storage, self._looks):
            part.close()
        self._closed.set()

    def _append(self, event: e.Event) -> None:
        if self._ended:
            return
        event.t = self.now()
        self._store(partial(self._folder.history.append, event))
        if not isinstance(event, _ROUTINE):
            self.news.put(event)
        doubts = self.judge.doubts_raised
        self._announce(self.judge.feed(event))
        if doubts < min(self.judge.doubts_raised, _PINNED_DOUBTS):
            self.logs.pin()

    def _announce(self, findings: list[Finding]) -> None:
        if findings:
            self.judge.mark_waived()
        for finding in findings:
            # A copy, since waivers are applied afresh while another thread reads the news.
            self.news.put(replace(finding))
            self.logs.pin()
            if self.stop_at(finding):
                self.abort("the run was stopped at this finding, as asked", "stopped")
        self._wake()

    def _wake(self) -> None:
        while self._waiters:
            self._waiters.pop().set()

    def _notice_stall(self) -> None:
        """A stall is noted before any other event, so that lost time never counts as calm."""
        gap, self._alive_at = self.now() - self._alive_at, self.now()
        if gap > max(_STALL, _LEAST_STALL * self.clock.speed) and self.judge.state.ready:
            self._append(e.Stalled(round(gap, 3), "the harness was starved or suspended"))

    def _pulse(self, overload: Callable[[], float]) -> None:
        flushed_at = 0.0
        while not self._closed.wait(_PULSE):
            load = overload()
            with self._lock:
                self._notice_stall()
                if load:
                    self._append(e.Overloaded(load))
                if self.now() - flushed_at >= _FLUSH_EVERY * self.clock.speed and not self._ended:
                    flushed_at = self.now()
                    self._store(self._folder.history.flush)
                    self.logs.flush()

    def _store(self, write: Callable[[], None]) -> None:
        self._storage.put(lambda: write() if self._storing else None)

    def _storage_failed(self, error: Exception) -> None:
        if not isinstance(error, OSError):
            self._broke_down(error)
        elif self._storing:
            self._storing = False
            said = f"the results could not be written: {error.strerror}"
            self.record(e.Doubted(said, "internal"))
            self.abort(said)

    def _broke_down(self, error: Exception) -> None:
        self.abort(explain(error))

    def _defer(self, deferred: Deferred) -> None:
        if self._looks.backlog < _MOST_LOOKS:
            self._looks.put(partial(self._look, deferred))
        else:
            self._abandon(deferred.name, f"users' checks fell {_MOST_LOOKS:,} looks behind")

    def _look(self, deferred: Deferred) -> None:
        self._looking = deferred.name
        seen = deferred.look()
        with self._lock:
            if not self._ended:
                self._announce(self.judge.conclude(deferred, seen))

    def _abandon(self, check: str, why: str) -> None:
        with self._lock:
            self.judge.give_up(check, why)
            # Judged again, the check may keep up, and this run has still not seen its verdict.
            self.record(e.Doubted(f"the check {check} crashed: {why}", "internal"))

    # What a cluster reports

    def started(self, node: str) -> None:
        self.record(e.NodeUp(node))

    def exited(self, node: str, status: int | None) -> None:
        self.record(e.NodeDown(node, status))

    def logged(self, node: str, lines: list[str]) -> None:
        self.logs.add(node, lines)

    def service_exited(self, exit: ServiceExit) -> None:
        """Ends the run, since the nodes must not be blamed for what follows."""
        with self._lock:
            state, checks = self.judge.state, self.judge.scenario.checks
            explained = not state.ready or may_be_explained(state, checks, exit.name, self.now())
            if (exit.comes_back and explained) or (exit.status == 0 and not state.ready):
                if state.ready:
                    self.record(e.ServiceExited(exit.name, exit.status))
                return
        said = "".join(f"\n  | {self._secrets.hide(line)[:300]}" for line in exit.last_lines)
        self.abort(f"the service {exit.name}, which is no node, exited with {exit.status}{said}")

    def service_started(self, name: str) -> None:
        with self._lock:
            if name in self.judge.state.hazards.services_down:
                self.record(e.ServiceStarted(name))

    def service_logged(self, name: str, text: str) -> None:
        self._store(partial(self._folder.add_service_log, name, self._secrets.hide(text)))

    def doubted(self, why: str) -> None:
        self.record(e.Doubted(why, "unread"))
