"""This module puts a small stack through all that a run asks of the engine."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from chaos.cluster.base import ClusterError, Link, NoAnswer, Runtime, ServiceExit
from chaos.cluster.choose import make_cluster
from chaos.cluster.http import Request, send
from chaos.cluster.lease import Lease
from chaos.cluster.registry import COMPOSE
from chaos.faults.link import LinkShares
from chaos.faults.registry import needs_of
from chaos.spec import bundled
from chaos.spec.load import bare_scenario
from chaos.spec.steps import Latency
from chaos.spec.units import Duration

_ONE, _OTHER = "one", "other"
_PATIENCE = 20


class _Complaints(list[str]):
    def started(self, node: str) -> None: ...
    def exited(self, node: str, status: int | None) -> None: ...
    def logged(self, node: str, lines: list[str]) -> None: ...
    def service_exited(self, exit: ServiceExit) -> None: ...
    def service_started(self, name: str) -> None: ...
    def service_logged(self, name: str, text: str) -> None: ...

    def doubted(self, why: str) -> None:
        self.append(why)

    abort = doubted


@contextmanager
def trials() -> Iterator[dict[str, Callable[[], None]]]:
    """Yields the trials, keyed by what each tests. A trial raises ClusterError or NoAnswer."""
    scenario = bare_scenario(str(bundled.ROOT / "compose" / "doctor"), "doctor", {})
    needs = needs_of([Latency(nodes=_ONE, delay=Duration.of(1))], scenario.target)
    cluster, lease, complaints = make_cluster(COMPOSE, scenario, needs), Lease(), _Complaints()
    try:
        cluster.up(lease, complaints, threading.Event())
        yield {
            "calls": partial(_call, cluster),
            "hostnames": partial(_hostname, cluster),
            "link faults": partial(_cut, cluster),
            "node faults": partial(_kill, cluster),
        }
        if complaints:
            raise ClusterError(complaints[0])
    finally:
        cluster.down()
        lease.release()


@retry(
    retry=retry_if_exception_type(NoAnswer),
    stop=stop_after_delay(_PATIENCE),
    wait=wait_fixed(0.1),
    reraise=True,
)
def _call(cluster: Runtime) -> None:
    send(cluster.address(_ONE, "api"), Request("GET", "/version", {}), _PATIENCE)
    cluster.read_ledger(0)


def _hostname(cluster: Runtime) -> None:
    name = cluster.exec(_ONE, ["uname", "-n"], _PATIENCE).stdout.decode().strip()
    if name != _ONE:
        raise ClusterError(f"the node '{_ONE}' is told that its name is '{name}'")


def _cut(cluster: Runtime) -> None:
    links, pairs = LinkShares(cluster), [(_ONE, _OTHER)]
    for link in (Link("drop"), Link("reset"), Link(delay=0.1), Link()):
        links.set(None, pairs, link)
    cluster.bypasses(pairs)


def _kill(cluster: Runtime) -> None:
    for change, status in (
        (cluster.pause, "paused"),
        (cluster.resume, "up"),
        (cluster.kill, "down"),
    ):
        change(_OTHER)
        if (found := cluster.status(_OTHER)) != status:
            raise ClusterError(f"a node that should be {status} is {found}")
