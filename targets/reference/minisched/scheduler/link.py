"""The line to one controller. Each has its own thread, so a silent one delays no other."""

from minisched import bugs
from minisched.errors import Unavailable
from minisched.net import rpc
from minisched.net.listener import Address
from minisched.process import log, spawn
from minisched.scheduler.allocations import Allocations
from minisched.scheduler.health import Health

PERIOD = 0.2


class Link:
    def __init__(self, controller: Address, allocations: Allocations, health: Health) -> None:
        self._controller = controller
        self._allocations = allocations
        self._health = health
        if bugs.on("extra-link"):
            self._session = ""

    def run_link(self) -> None:
        known = ""
        while True:
            check = self._health.check
            status = self._sync(check)
            if status != known:
                known = status
                log.info("controller at %s:%d: %s", *self._controller, status)
            self._health.await_change(check, PERIOD)

    def _sync(self, check: int | None) -> str:
        try:
            orders = rpc.call(self._controller, self._allocations.report(check))
        except OSError:
            return "unreachable"
        except Unavailable as error:
            return str(error)
        if bugs.on("extra-link") and orders["session"] != self._session:
            self._session = orders["session"]
            spawn(self.run_link)  # for the new session, but the old thread goes on
        self._allocations.obey(orders)
        return "primary"
