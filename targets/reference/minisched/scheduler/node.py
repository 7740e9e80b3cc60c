"""The scheduler machine's parts, put together and served."""

import threading
import time
from typing import Any

from minisched import bugs, diagnostics
from minisched.net import api, rpc
from minisched.net.listener import Address
from minisched.process import every, log, spawn
from minisched.scheduler import statistics
from minisched.scheduler.allocations import Allocations
from minisched.scheduler.health import CHECK_EVERY, Health
from minisched.scheduler.link import Link
from minisched.scheduler.services import Services

# A real machine fetches new keys for its jobs from each new leader, which takes about this long.
CREDENTIALS_SECONDS = 0.25
LIMITS_EVERY = 0.25


class Scheduler:
    def __init__(self, machine: str, controllers: list[Address], slots: int) -> None:
        self._controllers = controllers
        self._allocations = Allocations(machine, slots)
        self._services = Services(self._allocations)
        self._restarting = threading.Lock()
        self._health = Health()
        log.info("machine %s offers %d slots to each scheduler", machine, slots)

    def start(self, rpc_address: Address, api_address: Address) -> None:
        rpc.serve(rpc_address, self._answer)
        for controller in self._controllers:
            spawn(Link(controller, self._allocations, self._health).run_link)
        spawn(self._follow_leaders)
        every(LIMITS_EVERY, self._allocations.end_overlong_runs)
        every(CHECK_EVERY, self._health.run_check)
        every(statistics.SLOTS_EVERY, lambda: statistics.log_slots(self._allocations))
        every(statistics.RUNS_EVERY, lambda: statistics.log_runs(self._allocations))
        api.serve(api_address, self._routes())

    def stop(self) -> None:
        """Running jobs end with this process, and the leader requeues them."""
        self._services.stop()

    def _answer(self, message: Any) -> object:
        if "keep" in message:
            return self._allocations.audit(message)
        if "probe" in message:
            return self._allocations.slots_used()
        self._allocations.release(message)
        return None

    def _follow_leaders(self) -> None:
        epoch = self._allocations.await_epoch_after(0)
        log.info("joined the cluster in epoch %d", epoch)
        while True:
            epoch = self._allocations.await_epoch_after(epoch)
            with self._restarting:
                held = self._services
                held.hold()
            log.info("renewing job credentials for epoch %d", epoch)
            time.sleep(CREDENTIALS_SECONDS)
            with self._restarting:
                # A restart in between has passed the hold on to new services.
                (held if bugs.on("race-larch") else self._services).resume()
            log.info("job credentials are valid for epoch %d", epoch)

    def _routes(self) -> api.Routes:
        allocations = self._allocations
        return {
            "GET /v1/jobs": lambda: {"jobs": allocations.listing()},
            "GET /debug/stacks": diagnostics.stacks,
            "GET /metrics": lambda: diagnostics.metrics({"slots_used": allocations.slots_used()}),
            "POST /v1/services/restart": self._restart_services,
        }

    def _restart_services(self) -> dict[str, object]:
        with self._restarting:
            self._services.stop()
            self._services = Services(self._allocations, self._services.holds)
        log.info("services restarted")
        return {"restarted": True}
