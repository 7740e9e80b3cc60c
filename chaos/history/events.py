"""A history holds these events. They are a stored format, so only add fields, with defaults."""

import re
from typing import Any, ClassVar, Literal

import msgspec

from chaos.spec.steps import Effect

FORMAT = 2
"""Since format 2, a run waits for every symptom to end, and for a restarted node to answer."""
FINAL = frozenset({"succeeded", "failed", "cancelled", "lost"})
UNKNOWN = "unknown"
TOKEN_PREFIX = "chaos-"
TOKEN = re.compile(rf"{TOKEN_PREFIX}\d+")
is_token = TOKEN.fullmatch

ReadOutcome = Literal["ok", "standby", "failed", "unreadable"]
"""`failed` is the node's doing; `unreadable` is an answer that the target's mapping misses."""
CallOutcome = Literal["accepted", "refused", "unknown"]
DoubtKind = Literal[
    "fault", "wait", "unread", "open", "unaccounted", "unexercised", "overload", "stopped",
    "unready", "internal", "unstated", "speed", "other",
]  # fmt: skip
TaskGroups = dict[str, dict[str, int]]
"""For each task group, this counts the tasks that are parked in each frame."""


def child_key(parent: str, child: str) -> str:
    """Returns a child's key, which is also its name in the ledger."""
    return f"{parent}.{child}"


class Row(msgspec.Struct, omit_defaults=True, gc=False):
    """A row is one node's view of a job's current attempt."""

    id: str
    state: str
    raw: str = ""
    name: str | None = None
    node: str | None = None
    attempt: str | None = None
    retries: int | None = None
    rows: int = 1
    extra: dict[str, Any] | None = None
    child: str | None = None
    """This says which child the row is, of the job that `name` stands for."""
    tick: float | None = None
    """For a tick of the periodic job that `name` stands for, this is when it was due."""

    @property
    def key(self) -> str:
        if self.tick is not None or not (self.name and is_token(self.name)):
            return self.id
        return child_key(self.name, self.child) if self.child else self.name

    @property
    def shown(self) -> str:
        return f"{self.state} ({self.raw})" if self.raw else self.state


class JobSpec(msgspec.Struct, frozen=True, gc=False):
    """A spec says what we ask a job to be."""

    runtime: float | None = None
    fails: bool = False
    probe: bool = False
    """A probe's only purpose is to show that a fresh job can succeed."""
    alias: str | None = None
    kind: str | None = None
    values: dict[str, Any] | None = None
    """A step gave the job these values under `with`."""


class Worker(msgspec.Struct, omit_defaults=True):
    name: str
    state: str
    raw: str = ""
    jobs: list[str] = []
    allocated: float = 0
    extra: dict[str, Any] = {}

    @property
    def capacity(self) -> float | None:
        """The capacity stays among the target's own fields, where rules have always found it."""
        try:
            return float(self.extra["capacity"])
        except (KeyError, TypeError, ValueError):
            return None


class Entry(msgspec.Struct, array_like=True, gc=False):
    """An entry is a line of the ledger. `at` only orders entries, by line or by the user's time."""

    kind: Literal["start", "beat", "end"]
    job: str
    mark: str
    node: str
    at: float


def _tag(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", name).lower()


class Event(msgspec.Struct, tag_field="event", tag=_tag, omit_defaults=True, kw_only=True):
    t: float = 0.0
    """This counts the seconds since the run began."""


class Began(Event):
    format: int
    date: str
    seed: int
    runtime: str
    versions: dict[str, str] = {}
    plugins: list[str] = []
    """These checks came from other packages."""
    speed: int = 1
    """So many seconds of this history passed in a true one."""


class Ready(Event):
    pass


class Rebuilt(Event):
    """The cluster was torn down, and a new one follows."""


class Ended(Event):
    early: bool = False
    """If true, the run was stopped before its last settle, and a doubt says why."""


class Doubted(Event):
    message: str
    kind: DoubtKind = "other"
    node: str | None = None
    job: str | None = None
    step: str | None = None


class Stalled(Event):
    """The harness did not run, or could not reach its own tools, for a while up to now."""

    seconds: float
    why: str


class Overloaded(Event):
    """For the last true second, so many processes wanted the cores that a node may have lagged."""

    waiting: float
    """This counts the runnable tasks for each core."""


class NodeUp(Event):
    node: str


class NodeDown(Event):
    node: str
    status: int | None = None


class ServiceExited(Event):
    """A service that is no node exited after a fault. It is down until a `ServiceStarted`."""

    name: str
    status: int


class ServiceStarted(Event):
    """A service that had exited is back."""

    name: str


class Logged(Event):
    node: str
    line: str
    patterns: list[str] = []
    """The line matched these forbidden patterns, before it was shortened and its secrets hidden."""


class StepBegan(Event):
    text: str


class WaitMissed(Event):
    """An optional `wait` ran out of time."""

    text: str


class Asserted(Event):
    """The condition of an `assert` was met, or its time ran out."""

    text: str
    held: bool
    since: float
    """The step began to wait at this time."""
    job: str | None = None
    """This job is one that the step names, and that fell short."""


class RoundBegan(Event):
    number: int
    probing: bool = False
    """A probing round watches, or aims at a moment that may not come, so it may make no fault."""
    unloaded: bool = False
    """If true, the workload is off in this round, though the run has one."""


class SettleBegan(Event):
    pass


class StillWaiting(Event):
    """This says now and then what a long wait is for. No check reads it."""

    reasons: list[str]
    seconds_left: float
    """The wait gives up after so long, unless the cluster moves."""


class SettleEnded(Event):
    pass


class LingerBegan(Event):
    seconds: float


class QuietBegan(Event):
    pass


class QuietEnded(Event):
    pass


class FaultBegan(Event):
    id: int
    kind: str
    effect: Effect
    nodes: list[str]
    others: list[str] = []
    """These nodes are on a link fault's far side, or took an operation that stops `nodes`."""
    step: Any = None
    roles: dict[str, str] = {}
    job_states: list[str] = []
    disturbs: bool = True
    """If false, calm time goes on, and no FaultEnded follows."""
    services: list[str] = []
    """These services, which are no nodes, are on the far side."""
    offset: float = 0
    """The fault puts the nodes' clocks ahead by so many seconds."""


class FaultProven(Event):
    id: int
    effective: bool
    why: str = ""
    idle: bool = False
    """If true, the fault was in force on its links, and met no traffic there."""
    bypasses: list[str] = []
    """These connections went round a slow link."""
    spared: list[str] = []
    """The fault found nothing to hit on these nodes, though it did on others."""


class FaultEnded(Event):
    id: int
    nodes: list[str]
    undone: bool = True
    why: str = ""
    backoff: float = 0.0
    """TCP's backoff keeps some connection of the links silent for so many seconds more."""


class FaultSkipped(Event):
    kind: str
    why: str
    optional: bool = False


class Asked(Event):
    id: int
    operation: str
    node: str
    job: str | None = None
    runtime: float | None = None
    fails: bool = False
    probe: bool = False
    alias: str | None = None
    kind: str | None = None
    values: dict[str, Any] | None = None

    @property
    def spec(self) -> JobSpec:
        return JobSpec(self.runtime, self.fails, self.probe, self.alias, self.kind, self.values)


class Withheld(Event):
    """A job of the workload was due, and was not submitted."""

    why: str


class Answered(Event):
    id: int
    outcome: CallOutcome
    job_id: str | None = None
    error: str = ""


class Poll(Event, kw_only=True):
    """A poll is a read that began at `start` and ended at `t`. It holds only what changed."""

    TOPIC: ClassVar[str]
    node: str = ""
    start: float = 0.0
    outcome: ReadOutcome = "ok"
    error: str = ""

    @property
    def answered(self) -> bool:
        return self.outcome in ("ok", "standby")


class LeaderPoll(Poll):
    TOPIC = "leader"
    leads: bool = False


class JobsPoll(Poll):
    TOPIC = "jobs"
    rows: list[Row] = []
    gone: list[str] = []


class WorkersPoll(Poll):
    TOPIC = "workers"
    workers: list[Worker] | None = None


class TasksPoll(Poll):
    TOPIC = "tasks"
    groups: TaskGroups | None = None
    stacks: dict[str, dict[str, str]] = {}


class MetricsPoll(Poll):
    TOPIC = "metrics"
    values: dict[str, float | None] = {}
    """A metric that is gone has the value None."""


class UsagePoll(Poll):
    """This holds memory in bytes and open descriptors, as the runtime measures them."""

    TOPIC = "usage"
    values: dict[str, float] = {}


class LedgerPoll(Poll):
    TOPIC = "executions"
    entries: list[Entry] = []


AnyEvent = (
    Began | Ready | Rebuilt | Ended | Doubted | Stalled | Overloaded | NodeUp | NodeDown | Logged
    | StepBegan | RoundBegan | SettleBegan | SettleEnded | LingerBegan | QuietBegan | QuietEnded
    | FaultBegan | FaultProven | FaultEnded | FaultSkipped | Asked | Withheld | Answered
    | WaitMissed | LeaderPoll | JobsPoll | WorkersPoll | TasksPoll | MetricsPoll | UsagePoll
    | LedgerPoll | ServiceExited | ServiceStarted | Asserted | StillWaiting
)  # fmt: skip
