"""This is the shape of result.json. It is a stored format, so only add fields, with defaults."""

from typing import Any, Literal

import msgspec

from chaos.history.events import DoubtKind
from chaos.spec.text import titled

Verdict = Literal["pass", "fail", "inconclusive"]
Status = Literal["pass", "fail", "waived", "not exercised", "not applicable", "off", "crashed"]
PASS, VIOLATION, BAD_INPUT, INCONCLUSIVE = 0, 1, 2, 3


class Sighting(msgspec.Struct):
    """A sighting is one of the times that a finding showed."""

    subject: str
    since: float
    at: float
    node: str | None = None
    round: int | None = None


class Finding(msgspec.Struct):
    check: str
    node: str | None
    subject: str
    count: int
    at: float
    summary: str
    signature: str
    waived: bool = False
    evidence: dict[str, Any] = {}
    since: float = 0.0
    """The symptom was first seen at this time."""
    round: int | None = None
    lasting: bool = False
    """A lasting finding is a state that can end, and not a single event."""
    cleared_at: float | None = None
    """The first subject was seen to be right again at this time."""
    repeats: list[Sighting] = []
    """These are the next sightings, up to a limit, and beyond it the first of each round."""

    @property
    def sightings(self) -> list[Sighting]:
        first = Sighting(self.subject, self.since or self.at, self.at, self.node, self.round)
        return [first, *self.repeats]


class Doubt(msgspec.Struct):
    """A doubt is a reason why the run may have missed something."""

    kind: DoubtKind
    message: str
    at: float = 0.0
    node: str | None = None
    job: str | None = None
    step: str | None = None
    signature: str | None = None
    """A doubt about a symptom has the signature of the finding that it would have been."""


class Deliveries(msgspec.Struct):
    """This counts our jobs that were not done exactly once, whether or not that is allowed."""

    promise: str | None = None
    never_finished: int = 0
    finished_twice: int | None = None
    """This is None if no ledger shows the ends of runs."""
    wrong_end: int | None = 0
    """This is None if the system is never asked how a job ended."""


class Accounts(msgspec.Struct):
    """The accounts say where our jobs went. Each job is counted in one place."""

    submitted: int = 0
    as_asked: int = 0
    explained: int = 0
    """These jobs ended otherwise, or finished twice, and a fault explains that."""
    in_findings: int = 0
    refused: int = 0
    not_judged: dict[str, int] = {}
    """This counts the jobs that were not judged, by reason."""
    withheld: dict[str, int] = {}
    """This counts the workload's jobs that were due and never submitted, by reason."""


class CheckResult(msgspec.Struct, omit_defaults=True):
    status: Status
    examined: int
    note: str = ""


class FaultResult(msgspec.Struct):
    kind: str
    nodes: list[str]
    at: float
    until: float | None = None
    """This is None if the fault was still in force when the run ended."""
    effective: bool = False
    others: list[str] = []
    roles: dict[str, str] = {}
    step: Any = None
    round: int | None = None
    idle: bool = False
    """A link fault that met no traffic is idle, and not `effective`."""
    services: list[str] = []
    """These services, which are no nodes, were on the far side."""
    bypasses: list[str] = []
    """These connections went round a slow link."""


class WaiverResult(msgspec.Struct):
    match: str
    reason: str
    status: Literal["used", "unused", "expired", "exceeded"]
    ticket: str | None = None


class Coverage(msgspec.Struct):
    rounds: int = 0
    failovers: int = 0
    requeues: int = 0
    rebuilds: int = 0
    jobs: dict[str, int] = {}
    skipped: dict[str, int] = {}
    roles: dict[str, dict[str, int]] = {}
    """For each kind of fault, this counts how often it met each role."""
    job_states: dict[str, dict[str, int]] = {}
    never: list[str] = []
    revivals: dict[str, int] = {}
    """This counts the unasked exits that were no crash, as those of supervised nodes."""


Milestone = Literal["leader", "job", "clean"]


class Times(msgspec.Struct):
    """This says how long one kind of fault kept the cluster from one milestone."""

    count: int = 0
    median: float | None = None
    worst: float | None = None
    worst_at: float | None = None
    """The fault with the worst time began then."""
    unreached: int = 0
    """This counts how often the cluster was given up first."""


class Result(msgspec.Struct, kw_only=True):
    format: int = 1
    experiment: str
    target: str
    runtime: str
    seed: int
    path: str = ""
    verdict: Verdict
    expected: bool
    """This says whether this outcome is the one that the experiment asks for."""
    exit: int
    seconds: float
    ready_at: float | None = None
    """The steps began then. Every time counts from the run's start, before the cluster was up."""
    date: str = ""
    params: dict[str, Any] = {}
    versions: dict[str, str] = {}
    findings: list[Finding] = []
    checks: dict[str, CheckResult] = {}
    faults: list[FaultResult] = []
    doubts: list[str] = []
    waivers: list[WaiverResult] = []
    expect: list[str] = []
    unmet: list[str] = []
    """This says how the outcome differs from `expect`."""
    coverage: Coverage = msgspec.field(default_factory=Coverage)
    doubt_details: list[Doubt] = []
    """These are the same doubts as `doubts`, in the same order."""
    missing: list[str] = []
    """No finding meets these checks and globs of `expect`."""
    surprises: list[str] = []
    """These checks have a finding that `expect` does not allow."""
    accounts: Accounts | None = None
    blind_spots: list[str] = []
    """This says what this target cannot show."""
    rebuilt_at: list[float] = []
    recovery: dict[str, dict[Milestone, Times]] = {}
    """The times of recovery are by the kind of fault."""
    deliveries: Deliveries | None = None
    waived_doubts: list[Doubt] = []
    """A waiver covers the signatures of these doubts. They are not among `doubts`."""
    variant: str = ""
    speed: int = 1
    """Every time here is the cluster's, so many of whose seconds passed in a true one."""

    @property
    def true_seconds(self) -> float:
        return self.seconds / self.speed

    @property
    def title(self) -> str:
        return titled(self.experiment, self.variant)

    @property
    def violations(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.waived]


def worst(statuses: list[int]) -> int:
    return next((each for each in (BAD_INPUT, VIOLATION, INCONCLUSIVE) if each in statuses), PASS)
