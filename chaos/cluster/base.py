"""A runtime offers these small protocols, so that each user depends only on its own."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, runtime_checkable

from chaos.clock import Clock, Flag
from chaos.cluster.lease import Lease
from chaos.cluster.needs import Need, Needs
from chaos.history.points import Message
from chaos.spec.placeholders import fill
from chaos.spec.problems import Problems
from chaos.spec.scenario import Scenario
from chaos.spec.target import Target

MAX_ANSWER = 128 << 20

Pair = tuple[str, str]
"""A pair stands for the connections that the first node opens to the second."""


class Link(NamedTuple):
    """A link is the sum of the faults on one pair."""

    cut: Literal["drop", "reset"] | None = None
    delay: float = 0
    jitter: float = 0
    rate: int = 0
    """The rate is in kilobytes a second, and 0 means no limit."""
    loss: float = 0
    """This share of the packets is dropped."""

    @property
    def drops_packets(self) -> bool:
        return self.cut == "drop" or self.loss > 0

    def at_speed(self, speed: int) -> "Link":
        """A proxy keeps the true time."""
        return Link(self.cut, self.delay / speed, self.jitter / speed, self.rate * speed, self.loss)


HEALTHY = Link()


class Bypass(NamedTuple):
    """No proxy carries these connections, so they cannot be slowed."""

    opener: str
    listener: str
    port: int
    is_unlisted: bool
    """If true, a proxy would have carried them had the port been known from the start."""


class Output(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


class ClusterError(Exception):
    """The runtime could not do what was asked."""


class SpeedRefused(ClusterError):
    """Some part of the cluster would keep the true time."""


class NoAnswer(Exception):
    """A call timed out, was cut off or could not connect."""


class Process(NamedTuple):
    pid: int
    name: str
    started: float
    """This time may be in any unit. With the pid, it tells the process from every other."""
    is_stopped: bool = False
    parent: int = 0


class BadSyncs(NamedTuple):
    """This says what becomes of a node's fsync and fdatasync calls."""

    delay: float = 0
    error: str = ""
    """This is the name of an errno."""


class ServiceExit(NamedTuple):
    """A service that is no node has exited, and may not have been meant to."""

    name: str
    status: int
    comes_back: bool
    last_lines: list[str]


class Listener(Protocol):
    def started(self, node: str) -> None: ...
    def exited(self, node: str, status: int | None) -> None: ...
    def logged(self, node: str, lines: list[str]) -> None:
        """Is called for each chunk that is read. A line over 64 KiB comes in overlapping pieces."""

    def service_exited(self, exit: ServiceExit) -> None: ...
    def service_started(self, name: str) -> None: ...
    def service_logged(self, name: str, text: str) -> None:
        """Is called once, as the cluster goes, with the log of a service that is no node."""

    def doubted(self, why: str) -> None:
        """The run goes on, but cannot pass."""

    def abort(self, why: str) -> None:
        """The run cannot go on."""


@runtime_checkable
class Access(Protocol):
    """This asks a node something, from outside every fault. Timeouts are in true seconds."""

    scenario: Scenario
    target: Target
    clock: Clock

    def address(self, node: str, port: str) -> tuple[str, int]: ...

    def exec(
        self,
        node: str,
        argv: list[str],
        timeout: float,
        user: str | None = None,
        stdin: str = "",
        folder: str = ".",
    ) -> Output:
        """`user` is for a node in a container, and `folder` for one on this machine."""

    def threads(self, node: str, process: str, timeout: float) -> list[str]:
        """Returns the names of the native threads of the oldest process with this name."""

    def usage(self, node: str) -> dict[str, float]:
        """Returns `memory` and `descriptors`, where they can be measured."""

    def read_ledger(self, offset: int) -> bytes:
        """Raises ClusterError if a line may be missing from it."""

    def lookup(self, node: str, name: str) -> Any:
        """Returns the value of a placeholder."""


@runtime_checkable
class Lifecycle(Protocol):
    """Each method returns once the listener has heard of the change."""

    def start(self, node: str) -> None: ...
    def kill(self, node: str) -> None: ...
    def stop(self, node: str, timeout: float) -> None: ...
    def signal(self, node: str, name: str) -> None: ...
    def pause(self, node: str) -> None: ...
    def resume(self, node: str) -> None:
        """Does no harm to a node that is up or down."""

    def status(self, node: str) -> Literal["up", "paused", "down"]:
        """Returns the status as the system reports it now, and not as we remember it."""


@runtime_checkable
class Processes(Lifecycle, Protocol):
    def processes(self, node: str) -> list[Process]:
        """Returns the node's living processes, the oldest first, without our own commands."""

    def arguments(self, node: str, process: Process) -> list[str]:
        """Returns the process's arguments, or nothing if it has ended."""

    def signal_process(self, node: str, process: Process, name: str) -> None:
        """Does no harm if the process has ended."""


@runtime_checkable
class Links(Protocol):
    def linked(self, pair: Pair) -> bool:
        """Tells whether there is any link for a fault to hit."""

    def services(self) -> list[str]:
        """Returns the parts of the system that are no nodes, and whose links faults can hit."""
        return []

    def set_links(self, links: dict[Pair, Link]) -> None:
        """Makes these the only faults on any link. Nothing but a `reset` breaks a connection."""

    def backoff(self, pairs: Iterable[Pair]) -> float:
        """Returns how long some connection will stay silent, now that these links drop no more."""
        return 0.0

    def measure_links(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        """Returns the faults that are really in force."""

    def traffic(self, pairs: Iterable[Pair], *, proxied: bool) -> dict[Pair, int]:
        """Returns counts that never fall, and that rise when the nodes' traffic meets a link.

        That is data in either direction, an attempt to connect, or an open connection that a
        `reset` breaks. With `proxied` it is only what passes the proxy. The unit means nothing.
        """

    def bypasses(self, pairs: Iterable[Pair]) -> dict[Bypass, int]:
        """Returns counts, as `traffic` does, of the TCP data that goes round the proxy."""
        return {}


@runtime_checkable
class Packets(Protocol):
    """These links can have a `loss`."""

    def lost(self, pairs: Iterable[Pair]) -> int:
        """Returns how many of the nodes' own packets a loss has dropped on these links so far."""


class Hold(Protocol):
    """A hold is a message, or a process at a sync, that waits for our word."""

    @property
    def message(self) -> Message: ...

    def let_go(self, *, ignore: bool = False) -> None:
        """Lets go. With `ignore`, a relay holds no more of that name until it is watched anew."""

    def drop(self) -> bool:
        """Resets the connection, and returns whether that was still open."""

    def prove(self) -> None:
        """Raises ClusterError unless the message or process is still held."""


@runtime_checkable
class Messages(Protocol):
    def watch_messages(self, on_hold: Callable[[Hold], None] | None) -> None:
        """Until None is given, holds each named message. `on_hold` must not wait for the relay."""

    def relayed_links(self) -> dict[Pair, str]:
        """Returns the links that have carried data, each with what could not be read of it."""


@runtime_checkable
class Syncs(Lifecycle, Protocol):
    def spoil_syncs(self, node: str, how: BadSyncs) -> None:
        """Spoils the syncs of all the node's processes and their children, until it exits."""

    def syncs_hit(self, node: str) -> int:
        """Counts the syncs that were hit since they were last spoilt."""

    def restore_syncs(self, node: str) -> None: ...

    def watch_syncs(
        self, node: str, when: Literal["before", "after"], on_hold: Callable[[Hold], None]
    ) -> None:
        """Holds the node's processes at each of their syncs, until it exits."""

    def unwatch_syncs(self, node: str) -> None:
        """Lets go of all that is held there."""


@runtime_checkable
class Clocks(Protocol):
    def shift_clock(self, node: str, offset: int) -> None:
        """Shifts the clock, also across restarts.

        Raises ClusterError if a daemon is out of reach.
        """

    def prove_speed(self) -> None:
        """Raises SpeedRefused unless every daemon runs at the speed of the cluster's clock."""


@runtime_checkable
class Processors(Protocol):
    def throttle(self, node: str, cpus: float | None) -> None: ...
    def throttled(self, node: str) -> float | None: ...


@runtime_checkable
class Disks(Protocol):
    def set_disk(self, node: str, path: str, *, full: bool) -> None: ...
    def disk_is_full(self, node: str, path: str) -> bool: ...


class Runtime(Access, Lifecycle, Links, ABC):
    """A runtime is one cluster from up to down. A subclass adds the resources that it can limit."""

    NAME: ClassVar[str]
    doing = ""
    """This says what slow thing `up` is busy with, for people to watch."""

    def __init__(self, scenario: Scenario, needs: Needs) -> None:
        """Raises BadInput for what this runtime cannot do, and starts nothing."""
        self.scenario, self.target, self.needs = scenario, scenario.target, needs
        self.clock = needs.clock
        self.secrets: dict[str, str] = {}
        self.versions: dict[str, str] = {}
        problems = Problems()
        self.check_target(problems)
        for need in needs.each:
            if why := self.refusal(need):
                problems.add(need.step.where.key_at(), why)
        problems.raise_errors()

    @abstractmethod
    def check_target(self, problems: Problems) -> None:
        """Adds what the target lacks, to run here."""

    def refusal(self, need: Need) -> str:
        """Says why this runtime can never make the fault, if it cannot."""
        offered = isinstance(self, need.part)
        return "" if offered else f"the {self.NAME} runtime cannot make {need.title}"

    def is_prepared_for(self, need: Need) -> bool:
        """Tells whether the runtime can make a fault that was not among its `needs`."""
        return self.needs.relay or not need.relayed

    @abstractmethod
    def up(self, lease: Lease, listener: Listener, stopping: Flag) -> None: ...

    @abstractmethod
    def down(self) -> None:
        """Removes all that `up` made, however far it got."""

    @abstractmethod
    def keep(self, folder: Path) -> str:
        """Replaces `down`: it leaves what can be left for inspection, and says where."""

    @abstractmethod
    def check(self) -> None:
        """Raises ClusterError if the runtime's own parts do not answer."""

    @abstractmethod
    def placeholders(self, node: str) -> dict[str, Any]:
        """Returns the values that depend on the runtime."""

    def lookup(self, node: str, name: str) -> Any:
        kind, _, rest = name.partition(".")
        if kind == "env":
            return os.environ[rest]
        if kind == "params":
            value = self.scenario.params[rest]
            return fill(value, from_environment)
        return node if name == "node" else self.placeholders(node)[name]


def from_environment(name: str) -> str:
    return os.environ[name[4:]] if name.startswith("env.") else f"${{{name}}}"
