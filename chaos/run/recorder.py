"""The one place where events get their time, are stored and are judged, in one order."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from chaos.checks.judge import Judge
from chaos.history import events as e
from chaos.history.journal import Stopped
from chaos.history.result import Finding
from chaos.history.state import State
from chaos.observe.secrets import Secrets
from chaos.run.load_gauge import LoadGauge
from chaos.run.log_feed import LogFeed
from chaos.store.folder import RunFolder
from chaos.store.stored import forbidden

_STALL = 1.0
_PULSE = 0.1
_FLUSH_EVERY = 0.5
_ROUTINE = (e.Poll, e.Asked, e.Answered, e.Overloaded)


class Recorder:
    def __init__(self, judge: Judge, folder: RunFolder, secrets: Secrets) -> None:
        self.judge, self._folder, self._secrets = judge, folder, secrets
        self.stopping = threading.Event()
        self.news: queue.SimpleQueue[e.Event | Finding] = queue.SimpleQueue()
        """What is worth showing while the run goes on."""
        self.stop_at: Callable[[Finding], bool] = lambda finding: False
        self.logs = LogFeed()
        self._forbidden = forbidden(judge.scenario)
        self._changed = threading.Condition()
        self._origin = time.monotonic()
        self._alive_at = self._flushed_at = 0.0
        self._storing, self._ended = True, False
        self._closed = threading.Event()
        threading.Thread(target=self._pulse, daemon=True).start()

    def now(self) -> float:
        return round(time.monotonic() - self._origin, 4)

    def record(self, event: e.Event) -> None:
        event = self._secrets.hide_in(event)
        with self._changed:
            self._notice_stall()
            self._append(event)

    def _append(self, event: e.Event) -> None:
        if self._ended:
            return
        event.t = self.now()
        self._store(lambda: self._folder.history.append(event))
        if not isinstance(event, _ROUTINE):
            self.news.put(event)
        for finding in self.judge.feed(event):
            self.news.put(finding)
            for log in self._folder.logs.values():
                log.pin()
            if self.stop_at(finding):
                self.broke("the run was stopped at this finding, as asked")
        self._changed.notify_all()

    def _notice_stall(self) -> None:
        """Comes before any other event, so that the time we lost never counts as calm."""
        gap, self._alive_at = self.now() - self._alive_at, self.now()
        if gap > _STALL and self.judge.state.ready:
            self._append(e.Stalled(round(gap, 3), "the harness was starved or suspended"))

    def _pulse(self) -> None:
        gauge = LoadGauge()
        while not self._closed.wait(_PULSE):
            overload = gauge.sample()
            with self._changed:
                self._notice_stall()
                if overload:
                    self._append(e.Overloaded(overload))
                if self.now() - self._flushed_at >= _FLUSH_EVERY:
                    self.flush()

    def flush(self) -> None:
        with self._changed:
            self._flushed_at = self.now()
            self._store(self._folder.flush)

    def _store(self, write: Callable[[], None]) -> None:
        try:
            if self._storing:
                write()
        except OSError as error:
            self._storing = False
            self.doubt(f"the results could not be written: {error.strerror}")
            self._stop()

    @contextmanager
    def reading(self) -> Iterator[State]:
        with self._changed:
            yield self.judge.state

    def wait(self, condition: Callable[[State], object], timeout: float) -> bool:
        with self._changed:
            met = self._changed.wait_for(
                lambda: self.stopping.is_set() or bool(condition(self.judge.state)), timeout
            )
        self.go_on()
        return met

    def sleep_until(self, moment: float) -> None:
        self.stopping.wait(moment - self.now())
        self.go_on()

    def go_on(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def doubt(self, message: str) -> None:
        self.record(e.Doubted(message))

    def broke(self, why: str) -> None:
        with self._changed:
            if not self.stopping.is_set():
                self.doubt(why)
            self._stop()

    def _stop(self) -> None:
        self.stopping.set()
        self._changed.notify_all()
        self.logs.abort()

    def close(self) -> None:
        """Nothing is recorded after this, so the live verdict is that of the stored history."""
        with self._changed:
            self._store(self._folder.flush)
            self.record(e.Ended(early=self.stopping.is_set()))
            self._store(self._folder.close)
            self._storing, self._ended = False, True
        self._closed.set()

    # What a cluster reports

    def started(self, node: str) -> None:
        self.record(e.NodeUp(node))

    def exited(self, node: str, status: int | None) -> None:
        self.record(e.NodeDown(node, status))

    def logged(self, node: str, line: str) -> None:
        now = self.now()
        # A fault may be waiting for this line, so that comes before anything slow.
        self.logs.add(now, node, line)
        safe = self._secrets.hide(line)
        with self._changed:
            self._store(lambda: self._folder.logs[node].write(now, safe))
            if any(pattern.search(safe) for pattern in self._forbidden):
                self.record(e.Logged(node, safe[:2000]))

    def last_lines(self, node: str) -> list[str]:
        with self._changed:
            return list(self._folder.logs[node].tail)
