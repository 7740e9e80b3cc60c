"""What a runtime offers: nodes, the links between them, and ways to ask a node something."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from chaos.clock import Flag
from chaos.cluster.lease import Lease
from chaos.cluster.needs import Needs
from chaos.spec.placeholders import fill
from chaos.spec.scenario import Scenario

MAX_ANSWER = 128 << 20

Pair = tuple[str, str]
"""The connections that the first node opens to the second."""


class Link(NamedTuple):
    """The sum of the faults on one pair."""

    cut: Literal["drop", "reset"] | None = None
    delay: float = 0
    jitter: float = 0
    rate: int = 0
    """Kilobytes a second; 0 for no limit."""


HEALTHY = Link()


class Output(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


class ClusterError(Exception):
    """The runtime could not do what was asked."""


class NoAnswer(Exception):
    """A call timed out, was cut off or could not connect."""


class Listener(Protocol):
    def started(self, node: str) -> None: ...
    def exited(self, node: str, status: int | None) -> None: ...
    def logged(self, node: str, lines: list[str]) -> None:
        """Once for each chunk that is read. A line over 64 KiB comes in overlapping pieces."""

    def doubted(self, why: str) -> None:
        """The run goes on, but cannot pass."""

    def abort(self, why: str) -> None:
        """The run cannot go on."""


class Runtime(ABC):
    """Node methods return once the listener has heard of the change."""

    NAME: ClassVar[str]

    def __init__(self, scenario: Scenario, needs: Needs) -> None:
        """Raises BadInput for what this runtime cannot do, and starts nothing."""
        self.scenario, self.target, self.needs = scenario, scenario.target, needs
        self.secrets: dict[str, str] = {}
        self.versions: dict[str, str] = {}

    @abstractmethod
    def up(self, lease: Lease, listener: Listener, stopping: Flag) -> None: ...

    @abstractmethod
    def down(self) -> None:
        """Removes all that `up` made, however far it got."""

    @abstractmethod
    def keep(self, folder: Path) -> str:
        """In place of `down`: leaves what can be left for inspection, and says where."""

    @abstractmethod
    def check(self) -> None:
        """Raises ClusterError if the runtime's own parts do not answer."""

    @abstractmethod
    def start(self, node: str) -> None: ...

    @abstractmethod
    def kill(self, node: str) -> None: ...

    @abstractmethod
    def stop(self, node: str, timeout: float) -> None: ...

    @abstractmethod
    def signal(self, node: str, name: str) -> None: ...

    @abstractmethod
    def pause(self, node: str) -> None: ...

    @abstractmethod
    def resume(self, node: str) -> None:
        """Does no harm to a node that is up or down."""

    @abstractmethod
    def status(self, node: str) -> Literal["up", "paused", "down"]:
        """As the system reports it now, not as we remember it."""

    @abstractmethod
    def linked(self, pair: Pair) -> bool:
        """Whether there is any link for a fault to hit."""

    @abstractmethod
    def set_links(self, links: dict[Pair, Link]) -> None:
        """Makes these the only faults on any link."""

    @abstractmethod
    def measure_links(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        """The faults that are really in force."""

    @abstractmethod
    def traffic(self, pairs: Iterable[Pair], *, proxied: bool) -> dict[Pair, int]:
        """Counts that never fall, and rise if the nodes' own traffic meets a link between reads.

        That is data in either direction, an attempt to connect, or an open connection that a
        `reset` breaks. With `proxied` it is only what passes the proxy. The unit means nothing.
        """

    def throttle(self, node: str, cpus: float | None) -> None:
        raise NotImplementedError

    def throttled(self, node: str) -> float | None:
        raise NotImplementedError

    def set_disk(self, node: str, path: str, *, full: bool) -> None:
        raise NotImplementedError

    def disk_is_full(self, node: str, path: str) -> bool:
        raise NotImplementedError

    @abstractmethod
    def address(self, node: str, port: str) -> tuple[str, int]:
        """Where we reach a node's port, outside every fault."""

    @abstractmethod
    def exec(
        self, node: str, argv: list[str], timeout: float, user: str | None = None, stdin: str = ""
    ) -> Output: ...

    @abstractmethod
    def threads(self, node: str, process: str, timeout: float) -> list[str]:
        """The names of the native threads of the oldest process with this name."""

    @abstractmethod
    def usage(self, node: str) -> dict[str, float]:
        """`memory` and `descriptors`, where they can be measured."""

    @abstractmethod
    def read_ledger(self, offset: int) -> bytes:
        """Raises ClusterError if a line may be missing from it."""

    @abstractmethod
    def placeholders(self, node: str) -> dict[str, Any]:
        """The values that depend on the runtime."""

    def lookup(self, node: str, name: str) -> Any:
        kind, _, rest = name.partition(".")
        if kind == "env":
            return os.environ[rest]
        if kind == "params":
            value = self.scenario.params[rest]
            return fill(value, _from_environment)
        return node if name == "node" else self.placeholders(node)[name]


def _from_environment(name: str) -> str:
    return os.environ[name[4:]] if name.startswith("env.") else f"${{{name}}}"
