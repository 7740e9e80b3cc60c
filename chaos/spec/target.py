"""A target describes a system: its nodes, how to read its state and how to give it work."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec

from chaos.spec import topics
from chaos.spec.calls import Observation, Operation
from chaos.spec.checks import Checks
from chaos.spec.kinds import PLAIN, Kind
from chaos.spec.model import Model
from chaos.spec.promises import Delivery, Waiver
from chaos.spec.steps import ROLES, Do, Fault, LastingFault, Pick, Restart, Selector, Wait
from chaos.spec.units import Seconds
from chaos.spec.workload import Workload

TOPICS = tuple(topics.BY_NAME)
LOGIN, LOGIN_TOKEN = "login", "login.token"


def direct_ports(entry: str) -> tuple[str, range]:
    """Returns the service and ports of an entry of `direct`. A malformed entry has no ports."""
    match = re.fullmatch(r"([\w.-]+):(\d{1,5})(?:-(\d{1,5}))?", entry, re.ASCII)
    low, high = (int(match[2]), int(match[3] or match[2])) if match else (0, 0)
    return (match[1], range(low, high + 1)) if match and 0 < low <= high < 65536 else ("", range(0))


class Local(Model):
    """The node as a process, for the local runtime."""

    command: Annotated[list[str], "The program and its arguments."]
    env: Annotated[dict[str, str], "Variables to add to its environment."] = {}
    folder: Annotated[str, "Where it runs, from this file."] = "."


class NodeSpec(Model):
    """A Compose service that faults can hit."""

    groups: Annotated[list[str], "Names for sets of nodes."] = []
    ports: Annotated[dict[str, int], "The TCP ports that it listens on, by name."] = {}
    supervised: Annotated[bool, "Start it again when it exits, as a restart policy would."] = False
    spare: Annotated[bool, "Only a step that gives its own name hits it."] = False
    local: Annotated[Local | None, "The same node as a process."] = None


class Tolerates(Model):
    """For each kind of fault, how many nodes of a group it may hit with service unharmed."""

    down: Annotated[dict[str, int], "Killed or stopped."] = {}
    paused: Annotated[dict[str, int], "Paused."] = {}
    cut: Annotated[dict[str, int], "Partitioned."] = {}
    slow: Annotated[dict[str, int], "With slow links, a slow disk or a throttle."] = {}
    full: Annotated[dict[str, int], "With a full disk."] = {}
    skewed: Annotated[dict[str, int], "With a shifted clock, and when it is put back."] = {}


Observations = Observation | list[Observation] | None


class Observe(Model, kw_only=True):
    """How to read the system's state. A list of entries is merged in order."""

    leader: Annotated[str | Observations, "A fixed leader, or how to ask who leads."] = None
    owners: Annotated[str | None, "A group whose nodes each own the jobs they accepted."] = None
    authority: Annotated[str | None, "A group of which any one shows the true jobs."] = None
    jobs: Annotated[Observations, "Rows with at least `id` and `state`."] = None
    job: Annotated[Observation | None, "With no list of jobs, the `state` of one."] = None
    workers: Annotated[Observations, "Rows with `name`, `state` and `jobs`."] = None
    tasks: Annotated[Observations, "Goroutines, threads or asyncio tasks."] = None
    metrics: Annotated[Observations, "Prometheus text, or JSON numbers."] = None
    executions: Annotated[Observations, "Your own ledger: `id`, `job`, `start`, `end`."] = None
    clock: Annotated[Observations, "A `time` that the daemon produced, to prove `clock`."] = None

    def entries(self, topic: str) -> list[Observation]:
        value = getattr(self, topic)
        return [value] if isinstance(value, Observation) else value if type(value) is list else []


_APPLIES_TO = {"cancel": ["pending", "held", "running"], "hold": ["pending"], "release": ["held"]}
_ORDINARY = Kind()


class Target(Model, kw_only=True):
    """A system under test."""

    version: Annotated[int, "The format's version: 1."]
    extends: Annotated[str | None, "A bundled target or a path, which this file changes."] = None
    name: Annotated[str, "Default: the name of the file's folder."] = ""
    description: Annotated[str, "What the system is."] = ""
    compose: Annotated[list[str], "Its Compose file, or several, from this file."] = []
    profiles: Annotated[list[str], "Compose profiles to turn on."] = []
    params: Annotated[dict[str, Any], "Variables and defaults. Compose sees ${NAME}."] = {}
    nodes: Annotated[dict[str, NodeSpec], "The services that are nodes."]
    proxy: Annotated[
        Literal["auto", "always"], "`auto` uses Toxiproxy only if a planned fault needs it."
    ] = "auto"
    direct: Annotated[list[str], "Each SERVICE:PORT, or range, that Toxiproxy must not carry."] = []
    tolerates: Annotated[Tolerates, "Faults that must not harm service."] = msgspec.field(
        default_factory=Tolerates
    )
    delivery: Annotated[Delivery | None, "How often it promises that a job finishes."] = None
    ledger: Annotated[bool, "Give each node ${ledger.job}, which records real runs."] = False
    ready: Annotated[Wait | None, "A condition, as in `wait`, before time starts."] = None
    start_timeout: Annotated[Seconds, "How long its started nodes may take to be ready."] = Seconds(
        60
    )
    linger: Annotated[Seconds | None, "How long to go on watching after the last fault."] = None
    kinds: Annotated[dict[str, Kind], "Its kinds of job, beside the plain one."] = {}
    workload: Annotated[Workload, "The default workload."] = msgspec.field(default_factory=Workload)
    observe: Annotated[Observe, "How to read its state."] = msgspec.field(default_factory=Observe)
    operations: Annotated[dict[str, Operation], "submit, cancel, hold, release, and your own."]
    checks: Annotated[Checks, "Its graces and needs."] = msgspec.field(default_factory=Checks)
    waivers: Annotated[list[Waiver] | str, "Known findings, or the path of a list of them."] = []

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(group for node in self.nodes.values() for group in node.groups))

    def members(self, names: str | list[str]) -> list[str]:
        """Returns the nodes that the names stand for. A role means all that might hold it."""
        wanted = {names} if isinstance(names, str) else set(names)
        if wanted & {"leader", "follower"}:
            wanted |= set(self.candidates)
        return [
            name
            for name, node in self.nodes.items()
            if name in wanted or wanted & {"all", "any", *node.groups}
        ]

    def spares(self, selector: Selector) -> set[str]:
        """Returns the spare nodes that the selector does not name, which a fault leaves out."""
        named = [selector] if isinstance(selector, str | Pick) else selector
        return {name for name, node in self.nodes.items() if node.spare and name not in named}

    def victims(self, selector: Selector) -> list[str]:
        """Returns every node that a fault might hit. A name given by `as` could be any node."""
        pool = selector.pool if isinstance(selector, Pick) else selector
        known = {*self.nodes, *self.groups, *ROLES}
        is_known = known.issuperset([pool] if isinstance(pool, str) else pool)
        spares = self.spares(selector)
        return [node for node in self.members(pool if is_known else "all") if node not in spares]

    def spares_hit(self, fault: Fault) -> list[str]:
        """Returns the spare nodes that the fault names, or that its operation may stop."""
        operation = self.operations.get(fault.operation) if isinstance(fault, Do) else None
        if stops := operation.stops if operation else None:
            hit = self.members(stops.pool if isinstance(stops, Pick) else stops)
        else:
            hit = self.victims(fault.nodes) if fault.nodes else []
        return [node for node in hit if self.nodes[node].spare]

    @property
    def candidates(self) -> list[str]:
        """Returns the nodes that can be the leader, in the first election if there are several."""
        return next(iter(self.elections.values()))

    @property
    def elections(self) -> dict[str, list[str]]:
        """Maps each election's group to its candidates. A sole election may have the key ""."""
        observe, entries = self.observe, self.observe.entries("leader")
        if isinstance(observe.leader, str):
            return {"": [observe.leader]}
        if observe.owners or not (entries or (self.lists_jobs and not observe.authority)):
            return {"": []}
        names = [name for entry in entries or observe.entries("jobs") for name in entry.names]
        nodes = self.members([name for name in names if name not in ("leader", "follower")])
        if not entries or not all(len(e.names) == 1 and e.names[0] in self.groups for e in entries):
            return {"": nodes}
        groups = {name: self.members(name) for name in names}
        apart = sum(map(len, groups.values())) == len(nodes)
        # Groups that all list the jobs share one election, unless there is an `authority`.
        listers = [name for entry in observe.entries("jobs") for name in entry.names]
        fixed = [name for name in listers if name != "leader"]
        all_list = "leader" in listers or set(nodes) <= set(self.members(fixed))
        several = apart and (observe.authority or not all_list)
        return groups if several or len(groups) == 1 else {"": nodes}

    @property
    def deciders(self) -> list[str]:
        """Returns the nodes whose list of jobs can be the reference."""
        group = self.observe.authority or self.observe.owners
        return self.members(group or self.candidates) if self.lists_jobs else []

    @property
    def lists_jobs(self) -> bool:
        """Tells whether the system lists its jobs.

        If not, the ledger says what has become of a job, with `observe.job` if there is one.
        """
        return self.observe.jobs is not None

    @property
    def is_leaderless(self) -> bool:
        observe = self.observe
        return bool(
            observe.owners or ((observe.authority or not self.lists_jobs) and not observe.leader)
        )

    @property
    def elects(self) -> bool:
        return bool(self.observe.entries("leader"))

    @property
    def forgets(self) -> bool:
        return any(entry.forgets for entry in self.observe.entries("jobs"))

    @property
    def has_ledger(self) -> bool:
        return self.ledger or bool(self.observe.executions)

    @property
    def has_families(self) -> bool:
        return any(kind.is_family for kind in self.kinds.values())

    def kind(self, name: str | None) -> Kind:
        return self.kinds.get(name or PLAIN) or _ORDINARY

    def job_values(self, kind: str | None) -> dict[str, Any]:
        """Returns the values of the target's own `${job.KEY}`, which a step may override."""
        return self.kind(PLAIN).with_ | self.kind(kind).with_

    def operations_for(self, kind: str | None) -> dict[str, Operation]:
        return self.operations | self.kind(kind).operations

    def links(self, one: str, other: str) -> bool:
        """Tells whether the local command of either node is given the other's address."""
        pairs = (one, other), (other, one)
        return any(f"${{peer.{peer}." in str(self.nodes[node].local) for node, peer in pairs)

    def observed(self, topic: str) -> list[str]:
        entries = self.observe.entries(topic)
        return list(dict.fromkeys(node for entry in entries for node in self.members(entry.nodes)))

    def maps(self, topic: str, field: str) -> bool:
        """Tells whether some entry of an observation names this field."""
        return any(
            field in entry.fields or f"(?P<{field}>" in (entry.lines or "")
            for entry in self.observe.entries(topic)
        )

    def group_of(self, node: str) -> str:
        groups = self.nodes[node].groups if node in self.nodes else []
        return groups[0] if groups else node

    def callees(self, operation: Operation) -> list[str]:
        """Returns every node on which the operation might be called."""
        names = operation.nodes.pool if isinstance(operation.nodes, Pick) else operation.nodes
        return self.deciders if names == "owner" else self.members(names)

    def lasts(self, fault: Fault) -> bool:
        """Tells whether the fault stays in force until it is undone, and so takes `for`."""
        if isinstance(fault, Do):
            return fault.operation in self.operations and bool(
                self.operations[fault.operation].undo
            )
        return bool(fault.for_) if isinstance(fault, Restart) else isinstance(fault, LastingFault)

    def witness(self, node: str) -> Observation | None:
        """Returns the call that reads the node's clock, or None if there is no such call.

        If an HTTP call has no field `time`, the time is taken from the answer's Date header.
        """
        polled = [each for topic in TOPICS for each in self.observe.entries(topic) if each.http]
        for entry in self.observe.entries("clock"):
            if node in self.members(entry.nodes):
                return entry
        return next(
            (
                Observation(http=entry.http, timeout=entry.timeout)
                for entry in polled
                if node in self.members(entry.nodes)
            ),
            None,
        )

    def applies_to(self, operation: str) -> list[str]:
        written = self.operations[operation].applies_to if operation in self.operations else []
        return list(written or _APPLIES_TO.get(operation, []))

    def calls(self) -> Iterator[tuple[str, Observation | Operation]]:
        for topic in (*TOPICS, topics.JOB.name, topics.CLOCK.name):
            yield from ((topic, entry) for entry in self.observe.entries(topic))
        yield from self.operations.items()
        for kind in self.kinds.values():
            yield from kind.operations.items()
