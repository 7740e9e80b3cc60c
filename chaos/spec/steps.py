"""This module models the steps of an experiment."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar, Literal

from chaos.spec.model import Model, Tagged
from chaos.spec.patterns import Regex
from chaos.spec.units import ByteRate, Count, Duration, Offset, Share

JobState = Literal[
    "pending", "held", "running", "completing", "succeeded", "failed", "cancelled", "lost"
]
WorkerState = Literal["up", "down", "drained", "completing"]
Effect = Literal[
    "down", "paused", "cut", "slow", "full", "skewed", "failing", "part", "changed", "none"
]
MAY_END_A_NODE: tuple[Effect, ...] = ("failing", "part")
"""A node may run on or rightly exit when its syncs fail or one of its processes is hit."""

ROLES = ("all", "any", "leader", "follower")
ONE = Count.of(1)


class Pick(Model):
    """One node, chosen when the step begins."""

    any: Annotated[str | None, "One node of this group, drawn from the seed."] = None
    running: Annotated[str | None, "The node that runs the job of this name."] = None
    leader: Annotated[str | None, "The leader of the election over this group."] = None

    @property
    def pool(self) -> str:
        """Returns the name of the group that the node is picked from."""
        return self.any or self.leader or "all"


class JobProcess(Model):
    """The process that runs a job: the parent of the ledger's script."""

    running: Annotated[str, "The job's name, given by `as`, or `any`."]


Selector = str | list[str] | Pick
_NODES = "A node, a group, a list, all, any, leader, follower, or a name given by `as`."
_PROCESS = "Only the oldest process with this name, or a job's. The node's others live on."
_DRAW = "Seeds this step's random choices. A plan sets it."


class Step(Tagged):
    NOUN = "step"


class Fault(Step, kw_only=True):
    NOUN = "fault"
    SHORT = "nodes"
    EFFECT: ClassVar[Effect] = "none"
    nodes: Annotated[Selector, _NODES]
    as_: Annotated[str | None, "Names the chosen nodes for later steps."] = None
    optional: Annotated[bool, "Raise no doubt if it finds no node, or has no effect."] = False
    draw: Annotated[int | None, _DRAW] = None

    @property
    def stays(self) -> bool:
        """Tells whether the fault is left for a later step to undo."""
        return False


class LastingFault(Fault):
    for_: Annotated[Duration | None, "Undo it after this long; the next step waits."] = None

    @property
    def stays(self) -> bool:
        return not self.for_


class LinkFault(LastingFault):
    from_: Annotated[Selector | None, "The other side. Default: all other nodes and services."] = (
        None
    )
    direction: Annotated[
        Literal["both", "out", "in"] | None,
        "`out` hits only the connections that `nodes` opens. Default: both.",
    ] = None


class Partition(LinkFault):
    """Cuts the links between two sets of nodes."""

    KIND = "partition"
    EFFECT = "cut"
    mode: Annotated[Literal["drop", "reset"], "Lose packets silently, or reset."] = "drop"


class Latency(LinkFault, kw_only=True):
    """Delays data on the links, each way."""

    KIND = "latency"
    EFFECT = "slow"
    delay: Annotated[Duration, "The delay that is added each way."]
    jitter: Annotated[Duration, "The delay varies by up to this much."] = Duration.of(0)


class Bandwidth(LinkFault, kw_only=True):
    """Limits each connection on the links, each way."""

    KIND = "bandwidth"
    EFFECT = "slow"
    rate: Annotated[ByteRate, "The limit, such as 64KB/s."]


class Loss(LinkFault, kw_only=True):
    """Drops a share of the packets on the links, each way."""

    KIND = "loss"
    EFFECT = "slow"
    share: Annotated[Share, "How many, such as 30%."]


class Kill(LastingFault):
    """Kills every process of the nodes with SIGKILL."""

    KIND = "kill"
    EFFECT = "down"
    process: Annotated[str | JobProcess | None, _PROCESS] = None


class Stop(LastingFault):
    """Asks the nodes to stop, and kills them if they have not in time."""

    KIND = "stop"
    EFFECT = "down"
    timeout: Annotated[Duration, "How long a node may take to stop."] = Duration.of(10)


class Restart(LastingFault):
    """Stops the nodes and starts them again: at once, or after `for`."""

    KIND = "restart"
    EFFECT = "down"
    timeout: Annotated[Duration, "How long a node may take to stop."] = Duration.of(10)

    @property
    def stays(self) -> bool:
        return False


class Pause(LastingFault):
    """Freezes every process of the nodes."""

    KIND = "pause"
    EFFECT = "paused"
    process: Annotated[str | JobProcess | None, _PROCESS] = None


class Signal(Fault, kw_only=True):
    """Sends a signal to each node's main process."""

    KIND = "signal"
    name: Annotated[str, "The signal, such as HUP or SIGUSR1."]
    process: Annotated[str | JobProcess | None, _PROCESS] = None

    @property
    def signal(self) -> str:
        return "SIG" + self.name.upper().removeprefix("SIG")

    @property
    def fatal(self) -> bool:
        if self.process and self.signal in ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"):
            return True
        return self.signal in ("SIGTERM", "SIGINT", "SIGQUIT", "SIGKILL", "SIGABRT")


class Disconnect(Fault):
    """Drops the message that the step before holds, and resets its connection alone."""

    KIND = "disconnect"
    EFFECT = "cut"
    nodes: Annotated[Selector, "Left out, since the held message says whose it is."] = ""


class Throttle(LastingFault, kw_only=True):
    """Limits the nodes' processor time."""

    KIND = "throttle"
    EFFECT = "slow"
    cpus: Annotated[float, "The share of one core, from 0.01."]


class DiskFull(LastingFault, kw_only=True):
    """Fills a bounded volume of the run's own."""

    KIND = "disk-full"
    EFFECT = "full"
    path: Annotated[str, "A folder in the node, on a named volume."]


class DiskSlow(LastingFault, kw_only=True):
    """Delays every fsync and fdatasync of the nodes."""

    KIND = "disk-slow"
    EFFECT = "slow"
    delay: Annotated[Duration, "How long each is held up."]


class DiskError(LastingFault):
    """Fails every fsync and fdatasync of the nodes with EIO."""

    KIND = "disk-error"
    EFFECT = "failing"


class Clock(LastingFault, kw_only=True):
    """Shifts the wall clock that the nodes' processes see."""

    KIND = "clock"
    EFFECT = "skewed"
    offset: Annotated[Offset, "How far, such as +2m or -30s."]


class Exec(Fault, kw_only=True):
    """Runs one command in each node. It must exit with status 0."""

    KIND = "exec"
    command: Annotated[list[str], "The program and its arguments."]
    user: Annotated[str | None, "The user that it runs as, on Compose."] = None
    timeout: Annotated[Duration, "How long it may take."] = Duration.of(30)


class Do(LastingFault, kw_only=True):
    """Calls one of the target's operations. Only one that has an `undo` lasts."""

    KIND = "do"
    SHORT = "operation"
    operation: Annotated[str, "The operation's name in the target."]
    nodes: Annotated[Selector, "Where to call it. Default: the operation's own `nodes`."] = ""
    job: Annotated[str | None, "The job that it acts on, named by `as`."] = None


class Undo(Step):
    SHORT = "nodes"
    EFFECTS: ClassVar[tuple[Effect, ...]]
    nodes: Annotated[Selector, _NODES] = "all"


class Start(Undo):
    """Starts nodes that were killed or stopped."""

    KIND = "start"
    EFFECTS = ("down",)


class Resume(Undo):
    """Thaws paused nodes."""

    KIND = "resume"
    EFFECTS = ("paused",)


class Heal(Undo):
    """Undoes faults of links, disks and clocks, throttles and operations."""

    KIND = "heal"
    EFFECTS = ("cut", "slow", "full", "skewed", "failing", "changed")


class Sleep(Step):
    """Lets time pass."""

    KIND = "sleep"
    SHORT = "for"
    for_: Annotated[Duration, "How long."]


class Submit(Step):
    """Submits jobs, beside the workload's."""

    KIND = "submit"
    SHORT = "count"
    count: Annotated[Count, "How many."] = ONE
    runtime: Annotated[Duration | None, "How long each runs. Default: the workload's."] = None
    fail: Annotated[bool, "The jobs end with exit status 1."] = False
    kind: Annotated[str | None, "One of the target's kinds of job."] = None
    with_: Annotated[dict[str, Any], "Values for ${job.KEY}."] = {}
    nodes: Annotated[Selector | None, "Where to submit. Default: the operation's own."] = None
    as_: Annotated[str | None, "Names the jobs for later steps."] = None
    draw: Annotated[int | None, _DRAW] = None


class Settle(Step):
    """Undoes the faults that are not tolerated, and waits until the cluster is clean."""

    KIND = "settle"


class Wait(Step):
    """Waits for a condition. At its timeout the remaining steps are skipped, with a doubt."""

    KIND = "wait"
    state: Annotated[JobState | None, "Jobs are in this state, as their authority sees it."] = None
    raw: Annotated[str | None, "Jobs or workers are in this state of the system's own."] = None
    at_least: Annotated[Count | None, "How many jobs or workers must match."] = None
    job: Annotated[str | None, "Only the jobs of this name, given by `as`."] = None
    retries: Annotated[int | None, "The job has at least this many retries."] = None
    worker: Annotated[WorkerState | None, "Workers are in this state."] = None
    log: Annotated[Regex | None, "A node has logged this since the step before began."] = None
    request: Annotated[Regex | None, "Holds a message of this name before it arrives."] = None
    reply: Annotated[Regex | None, "Holds the answer to a message of this name."] = None
    to: Annotated[Selector | None, "Where that message goes. Default: anywhere."] = None
    sync: Annotated[Literal["before", "after"] | None, "Holds a node at a sync of a file."] = None
    file: Annotated[Regex | None, "Only at a sync of a file with this name."] = None
    nth: Annotated[int | None, "Wait for this many lines, messages or syncs. Default: 1."] = None
    as_: Annotated[str | None, "Names the node that logged, sent or synced it."] = None
    no_tick_for: Annotated[Duration | None, "No periodic job is under way, or due so soon."] = None
    view: Annotated[JobState | None, "A node shows a job so, though it is in `state`."] = None
    leader: Annotated[
        Literal["changed", "present"] | None, "`changed` counts from the step before."
    ] = None
    nodes: Annotated[Selector | None, "Only these workers, logs, senders, views or election."] = (
        None
    )
    timeout: Annotated[Duration, "How long to wait."] = Duration.of(60)
    optional: Annotated[bool, "At the timeout go on, with no doubt."] = False

    @property
    def holds(self) -> bool:
        """Tells whether the wait holds a message or a sync until the next step."""
        return (self.request, self.reply, self.sync) != (None, None, None)


class Assert(Wait):
    """Waits for a condition. Its timeout is a finding, and the steps go on."""

    KIND = "assert"


class Repeat(Step):
    """Runs steps several times, drawing their ranges afresh."""

    KIND = "repeat"
    times: Annotated[Count, "How many times."]
    steps: Annotated[list[Step], "The steps."]


class Parallel(Step):
    """Runs lists of steps side by side, and ends when all have."""

    KIND = "parallel"
    SHORT = "branches"
    branches: Annotated[list[list[Step]], "The lists of steps."]


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Yields every step, nested ones included, in the order written."""
    for step in steps:
        yield step
        if isinstance(step, Repeat):
            yield from walk(step.steps)
        elif isinstance(step, Parallel):
            for branch in step.branches:
                yield from walk(branch)


def holding(step: Step | None) -> Wait | None:
    """Returns the step if it is a wait that holds a message or a sync, or else None."""
    return step if isinstance(step, Wait) and step.holds else None


def peer_of(name: str) -> str:
    """Returns the name that a wait with `as: name` gives to the other end of its message."""
    return f"{name}.peer"
