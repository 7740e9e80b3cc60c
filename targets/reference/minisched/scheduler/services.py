"""The two services that start jobs, and can be restarted inside the process.

The allocator hands new allocations to the proxy, which starts them, and waits for its reply.
"""

import threading

from minisched import bugs
from minisched.process import log, spawn
from minisched.scheduler.allocations import Allocation, Allocations

# The proxy is paced, so that a burst of jobs is started in a few batches.
BATCH_DELAY = 0.125


class Services:
    def __init__(self, allocations: Allocations, holds: int = 0) -> None:
        self.holds = holds  # no job is started while there is one
        self._allocations = allocations
        self._changed = threading.Condition()
        self._queue: list[tuple[list[Allocation], threading.Event]] = []
        self._stopped = False
        self._proxy = spawn(self._run_proxy)
        spawn(self._run_allocator)
        log.info("allocator and proxy are up, batching for %d ms", BATCH_DELAY * 1000)

    def hold(self) -> None:
        with self._changed:
            self.holds += 1

    def resume(self) -> None:
        with self._changed:
            self.holds -= 1
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self._proxy.join()

    def notify_allocation(self, batch: list[Allocation]) -> None:
        reply = threading.Event()
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or not self.holds)
            if self._stopped:
                return
            self._queue.append((batch, reply))
            self._changed.notify_all()
        reply.wait()

    def _run_allocator(self) -> None:
        while not self._stopped:
            if batch := self._allocations.await_unstarted(timeout=0.25):
                self.notify_allocation(batch)

    def _run_proxy(self) -> None:
        while self._await_batch():
            self._drain()
        if not bugs.on("parked-notify"):
            self._drain()

    def _await_batch(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._stopped)
            return not self._changed.wait_for(lambda: self._stopped, BATCH_DELAY)

    def _drain(self) -> None:
        with self._changed:
            events, self._queue = self._queue, []
        for batch, reply in events:
            for allocation in batch:
                self._allocations.start(allocation)
            reply.set()
