"""The machine's allocations, kept in line with the leader's orders."""

import os
import threading
import time
from collections import deque
from dataclasses import dataclass

from minisched import bugs
from minisched.process import log
from minisched.protocol import CANNOT_START, Audit, Order, Orders, Release, Report, Run, State
from minisched.scheduler.execution import Execution
from minisched.scheduler.slots import Slots

HISTORY_SECONDS = 8.0


@dataclass
class Allocation:
    order: Order
    session: str  # in which the leader last confirmed it
    since: list[int]  # the stamp of the orders that brought it
    execution: Execution | None = None
    failed_to_start: bool = False

    @property
    def unstarted(self) -> bool:
        return self.order["state"] == State.RUN and not (self.execution or self.failed_to_start)

    def exit_status(self) -> int | None:
        if self.failed_to_start:
            return CANNOT_START
        return self.execution.exit_status() if self.execution else None

    def kill(self) -> None:
        if self.execution:
            self.execution.kill()


class Allocations:
    def __init__(self, machine: str, capacity: int) -> None:
        self._machine = machine
        self._boot = os.urandom(6).hex()
        self._slots = Slots(capacity)
        self._changed = threading.Condition()
        self._starting = threading.Lock()
        # Keyed by job, not attempt: a second run of a job cannot be held beside the first.
        self._live: dict[str, Allocation] = {}
        self._history: deque[tuple[float, dict[str, object]]] = deque()
        self._stamp = [0, 0]
        self._session = ""

    def report(self, check: int | None = None) -> Report:
        with self._changed:
            runs = {
                job_id: Run(attempt=allocation.order["attempt"], exit=allocation.exit_status())
                for job_id, allocation in self._live.items()
            }
            slots = self._slots
            return Report(
                sent=time.time(),
                boot=self._boot,
                capacity=slots.capacity,
                slots=slots.holders(),
                runs=runs,
                check=check,
            )

    def obey(self, orders: Orders) -> None:
        with self._changed:
            if orders["stamp"] < self._stamp:
                return  # overtaken on its way here, or from a deposed leader
            self._stamp = orders["stamp"]
            if orders["session"] != self._session:
                self._session = orders["session"]
                log.info("resync in session %s with %d jobs", self._session, len(orders["jobs"]))
            self._drop_all_but({(order["id"], order["attempt"]) for order in orders["jobs"]})
            for order in orders["jobs"]:
                self._adopt(order)
            self._changed.notify_all()

    def release(self, release: Release) -> None:
        with self._changed:
            # Or orders from before the release could start one of its jobs again.
            self._stamp = max(self._stamp, release["stamp"])
            for verdict in release["jobs"]:
                allocation = self._live.get(verdict["id"])
                if allocation and allocation.order["attempt"] == verdict["attempt"]:
                    self._finish(allocation, verdict["outcome"])

    def audit(self, audit: Audit) -> int:
        """Drops what the leader had given up when it made its list. Returns how many are left."""
        with self._changed:
            stamp = audit["stamp"]
            self._stamp = max(self._stamp, stamp)
            wanted = set(audit["keep"].items())
            for job_id, allocation in self._live.items():
                later = allocation.since > stamp
                if bugs.on("race-elm"):
                    later = allocation.since[1] > stamp[1]  # but each epoch counts from zero
                if later:
                    wanted.add((job_id, allocation.order["attempt"]))
            self._drop_all_but(wanted)
            return len(self._live)

    def await_epoch_after(self, epoch: int) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._stamp[0] > epoch)
            return self._stamp[0]

    def await_unstarted(self, timeout: float) -> list[Allocation]:
        with self._changed:
            return self._changed.wait_for(
                lambda: [each for each in self._live.values() if each.unstarted], timeout
            )

    def start(self, allocation: Allocation) -> None:
        """Forking is slow on a busy machine, and must not hold up the reports."""
        with self._starting:
            if not self._is_wanted(allocation):
                return
            try:
                if bugs.on("launch-loop") and allocation.order["attempt"] > 1:
                    raise FileExistsError("the spool of an earlier attempt is in the way")
                execution = Execution(allocation.order["command"])
            except (OSError, ValueError) as error:
                log.warning("cannot start job %s: %s", allocation.order["id"], error)
                allocation.failed_to_start = True
                return
            with self._changed:
                if self._is_wanted(allocation):
                    allocation.execution = execution
                    order = allocation.order
                    log.info("started attempt %d of job %s", order["attempt"], order["id"])
                    return
            execution.kill()

    def end_overlong_runs(self) -> None:
        """The leader learns of it from the exit status, as of any other failure."""
        with self._changed:
            for job_id, allocation in self._live.items():
                execution, limit = allocation.execution, allocation.order["limit"]
                if not (execution and limit) or execution.exit_status() is not None:
                    continue
                if time.monotonic() - execution.began > limit:
                    log.info("job %s has reached its time limit", job_id)
                    execution.doom()

    def _is_wanted(self, allocation: Allocation) -> bool:
        with self._changed:
            return self._live.get(allocation.order["id"]) is allocation and allocation.unstarted

    def listing(self) -> list[dict[str, object]]:
        with self._changed:
            self._forget()
            live = [self._row(each.order, each.order["state"]) for each in self._live.values()]
            return [row for _, row in self._history] + live

    def slots_used(self) -> int:
        with self._changed:
            return sum(map(len, self._slots.holders().values()))

    def _drop_all_but(self, wanted: set[tuple[str, int]]) -> None:
        doomed = []
        for job_id, allocation in list(self._live.items()):
            attempt = allocation.order["attempt"]
            if (job_id, attempt) in wanted:
                continue
            if bugs.on("stale-resync") and allocation.session != self._session:
                continue  # takes the requeue for an old snapshot
            log.info("dropping attempt %d of job %s", attempt, job_id)
            if allocation.execution and not bugs.on("orphaned-run"):
                allocation.execution.doom()
                doomed.append(allocation)
            self._slots.free(allocation.order["scheduler"], job_id)
            del self._live[job_id]
        for allocation in doomed:
            allocation.kill()

    def _adopt(self, order: Order) -> None:
        allocation = self._live.get(order["id"])
        if allocation is None and order["state"] == State.RUN:
            self._slots.take(order["scheduler"], order["id"])
            self._live[order["id"]] = Allocation(order, self._session, self._stamp)
        elif allocation and allocation.order["attempt"] == order["attempt"]:
            allocation.order, allocation.session = order, self._session

    def _finish(self, allocation: Allocation, outcome: str) -> None:
        order = allocation.order
        allocation.kill()
        del self._live[order["id"]]
        if not (bugs.on("kept-slot") and outcome == State.CANCELLED):
            self._slots.free(order["scheduler"], order["id"])
        if bugs.on("double-free") and outcome == State.FAILED:
            self._slots.free(order["scheduler"], order["id"])
        log.info("freed the slot of job %s", order["id"])
        if bugs.on("own-verdict") and outcome != State.CANCELLED:
            outcome = State.DONE
        self._forget()
        self._history.append((time.monotonic(), self._row(order, outcome)))

    def _forget(self) -> None:
        while self._history and self._history[0][0] < time.monotonic() - HISTORY_SECONDS:
            self._history.popleft()

    def _row(self, order: Order, state: str) -> dict[str, object]:
        return {
            "id": order["id"],
            "name": order["name"],
            "state": state,
            "node": self._machine,
            "attempt": order["attempt"],
            "retries": order["retries"],
        }
