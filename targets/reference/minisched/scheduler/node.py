"""The scheduler machine's parts, put together and served."""

import threading

from minisched import diagnostics
from minisched.net import api, rpc
from minisched.net.listener import Address
from minisched.process import log, spawn
from minisched.scheduler.allocations import Allocations
from minisched.scheduler.link import Link
from minisched.scheduler.services import Services


class Scheduler:
    def __init__(self, machine: str, controllers: list[Address], slots: int) -> None:
        self._controllers = controllers
        self._allocations = Allocations(machine, slots)
        self._services = Services(self._allocations)
        self._restarting = threading.Lock()

    def start(self, rpc_address: Address, api_address: Address) -> None:
        rpc.serve(rpc_address, self._allocations.release)
        for controller in self._controllers:
            spawn(Link(controller, self._allocations).run_link)
        api.serve(api_address, self._routes())

    def stop(self) -> None:
        """Running jobs end with this process, and the leader requeues them."""
        self._services.stop()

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
            self._services = Services(self._allocations)
        log.info("services restarted")
        return {"restarted": True}
