"""Made-up time. One thread runs at a time, and the clock jumps when all are waiting."""

import heapq
import itertools

from greenlet import getcurrent, greenlet

from chaos.clock import Clock

_STEP = 0.0001
"""Each turn takes this long, so that no two events share a time."""


class VirtualClock(Clock):
    def __init__(self):
        self._now = 0.0
        self._due = []
        self._order = itertools.count()
        self._hub = getcurrent()
        self._threads = []

    def now(self):
        return self._now

    def flag(self):
        return _Flag(self)

    def lock(self):
        return _Lock(self)

    def start(self, work):
        self._threads.append(thread := greenlet(lambda *_: work(), self._hub))
        self.wake([thread], 0)

    def sleep(self, seconds):
        self.flag().wait(seconds)

    def stall(self, seconds):
        """No thread gets a turn for this long."""
        self._now += seconds

    def wake(self, ticket, after):
        """A ticket is a list that holds a waiting thread, until that has been woken once."""
        heapq.heappush(self._due, (self._now + max(after, 0), next(self._order), ticket))

    def suspend(self):
        self._hub.switch()

    def run(self, work):
        outcome = []
        self.start(lambda: outcome.append(work()))
        while not outcome:
            assert self._due, "every thread waits for another"
            at, _, ticket = heapq.heappop(self._due)
            if ticket:
                self._now = max(at, self._now + _STEP)
                ticket.pop().switch()
        for thread in self._threads:
            thread.throw()
        return outcome[0]


class _Flag:
    def __init__(self, clock):
        self._clock, self._set, self._tickets = clock, False, []

    def set(self):
        self._set = True
        while self._tickets:
            self._clock.wake(self._tickets.pop(0), 0)

    def clear(self):
        self._set = False

    def is_set(self):
        return self._set

    def wait(self, timeout=None):
        if not self._set:
            self._tickets = [*filter(None, self._tickets), ticket := [getcurrent()]]
            if timeout is not None:
                self._clock.wake(ticket, timeout)
            self._clock.suspend()
        return self._set


class _Lock:
    def __init__(self, clock):
        self._free = clock.flag()
        self._free.set()

    def __enter__(self):
        while not self._free.wait():
            pass
        self._free.clear()

    def __exit__(self, *_):
        self._free.set()
