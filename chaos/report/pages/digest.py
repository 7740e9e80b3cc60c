"""A digest is one pass over a history, which keeps what a report draws."""

from collections import Counter, defaultdict
from fnmatch import fnmatchcase

from chaos.history import events as e
from chaos.history.jobs import Job
from chaos.history.ledger import Execution
from chaos.history.nodes import NEVER
from chaos.history.reads import entries_for
from chaos.history.result import Finding, Result
from chaos.history.state import Changes, State
from chaos.report.pages.series import Series, Spans
from chaos.report.pages.sieve import LIVES, Sieve
from chaos.report.stories.cause import Trail
from chaos.report.stories.clusters import Clusters
from chaos.spec.problems import BadInput
from chaos.spec.target import TOPICS, Target
from chaos.spec.text import one_line
from chaos.store.stored import StoredRun

RUN_LANE = ""
LIVE_STATES = ("pending", "held", "running", "completing")

# Shared by all nodes, so that the page's size depends on neither time nor the cluster.
_POINTS, _SPANS = 120_000, 40_000
_CLOSE_UPS, _TASK_LINES = 5, 6
_OF_TASKS = ("leak", "vanished-task")


class Digest:
    def __init__(self, nodes: list[str], findings: list[Finding]) -> None:
        self.nodes = nodes
        self.end = 0.0
        self.problem = ""
        """This says why the history could not be read to its end."""
        points = min(6000, _POINTS // (3 * len(nodes) + len(LIVE_STATES)))
        spans = max(8, min(6000, _SPANS // (4 * len(nodes) + 3)))
        gravest = sorted(findings, key=lambda finding: finding.waived)[:_CLOSE_UPS]
        close_ups = [(finding.at - 40, finding.at + 5) for finding in gravest]
        self.series: dict[tuple[str, str], Series] = defaultdict(lambda: Series(points, close_ups))
        """The series are kept by chart and line."""
        self.spans: dict[tuple[str, str], Spans] = defaultdict(lambda: Spans(spans))
        """The spans are kept by lane and kind."""
        self.trails: dict[tuple[int, str], Trail] = {}
        """These are the lives of the jobs that findings name, by cluster and subject."""
        self.runs: dict[tuple[int, str], dict[str, Execution]] = defaultdict(dict)
        """This holds what the ledger shows of those jobs, by each run's mark."""
        groups = [(x.node, x.subject.partition(" ")[2]) for x in findings if x.check in _OF_TASKS]
        self.task_lines = {f"{x} on {node}": (node, x) for node, x in groups[:_TASK_LINES]}
        """Each line of the chart of tasks has a node and a group or glob."""


def digest_history(run: StoredRun, result: Result) -> Digest:
    """Whatever is wrong with the run's files, this gives as much as can be read."""
    digest = Digest([], [])
    try:
        target = run.scenario.target
        digest = Digest(list(target.nodes), result.findings)
        reader = _Reader(digest, target, result)
        for event in run.events():
            reader.see(event)
    except (BadInput, OSError, LookupError, ValueError) as error:
        digest.problem = one_line(f"{type(error).__name__}: {error}")
    for spans in digest.spans.values():
        spans.end(digest.end)
    for series in digest.series.values():
        series.add(digest.end, None)
    return digest


class _Reader:
    def __init__(self, digest: Digest, target: Target, result: Result) -> None:
        self._digest, self._spans, self._series = digest, digest.spans, digest.series
        self._begin_cluster(State(target))
        self._leader: str | None = None
        self._failing: dict[str, set[str]] = defaultdict(set)
        self._sieve = Sieve(result.findings)
        self._in_rounds = False
        # A rebuilt cluster gives out the same ids again.
        self._cluster = 0
        clusters = Clusters(result)
        sightings = (each for finding in result.findings for each in finding.sightings[:LIVES])
        self._subjects = {(clusters.at(each.at).number, each.subject) for each in sightings}
        self._keys: dict[tuple[int, str], str] = {}

    def _begin_cluster(self, state: State) -> None:
        self._state = state
        self._states: dict[str, str] = {}
        """These are the states of the live jobs. `_counts` sums them up."""
        self._counts: Counter[str] = Counter()
        self._shown: list[int | None] = [None] * len(LIVE_STATES)

    def see(self, event: e.Event) -> None:
        if event.t > self._digest.end:
            self._digest.end = event.t
        if not self._sieve.passes(event):
            return
        changes = self._state.apply(event)
        if isinstance(event, e.JobsPoll):
            self._jobs(event.t, changes)
            self._state.retire(lambda job: False)
        elif isinstance(event, e.LedgerPoll):
            self._ledger(event)
        if isinstance(event, e.Poll):
            self._poll(event)
        else:
            self._mark(event)
        if self._state.leader != self._leader:
            self._leader_changed(event.t)

    def _mark(self, event: e.Event) -> None:
        t = event.t
        match event:
            case e.Began():
                self._phase(t, "starting")
            case e.StepBegan() if not self._in_rounds:
                self._phase(t, one_line(event.text, 100))
            case e.RoundBegan():
                self._in_rounds = True
                self._phase(t, f"round {event.number}")
            case e.Ready() | e.Ended():
                self._spans[RUN_LANE, "step"].end(t)
            case e.SettleBegan():
                self._spans[RUN_LANE, "step"].end(t)
                self._spans[RUN_LANE, "settle"].begin(t, "settle")
            case e.LingerBegan():
                self._phase(t, "linger")
            case e.SettleEnded():
                self._spans[RUN_LANE, "settle"].end(t)
            case e.Stalled():
                self._spans[RUN_LANE, "blind"].add(t - event.seconds, t, one_line(event.why, 80))
            case e.NodeUp():
                self._spans[event.node, "down"].end(t)
            case e.NodeDown():
                self._node_down(event)
            case e.ServiceExited():
                self._spans[event.name, "down"].begin(t, f"down, exit status {event.status}")
            case e.ServiceStarted():
                self._spans[event.name, "down"].end(t)
            case e.FaultBegan() if event.effect == "paused":
                self._paused(event)
            case e.Rebuilt():
                self._rebuilt(t)

    def _phase(self, t: float, label: str) -> None:
        self._spans[RUN_LANE, "step"].end(t)
        self._spans[RUN_LANE, "step"].begin(t, label)

    def _node_down(self, event: e.NodeDown) -> None:
        status = "" if event.status is None else f", exit status {event.status}"
        self._spans[event.node, "down"].begin(event.t, f"down{status}")
        self._spans[event.node, "blind"].end(event.t)
        self._failing[event.node].clear()
        for chart in ("tasks", "memory", "descriptors"):
            self._series[chart, event.node].add(event.t, None)

    def _paused(self, fault: e.FaultBegan) -> None:
        """A paused node is not polled, so it is blind until its next answer."""
        for node in fault.nodes:
            self._spans[node, "blind"].begin(fault.t, "paused, so not read")
            self._series["tasks", node].add(fault.t, None)

    def _rebuilt(self, t: float) -> None:
        self._cluster += 1
        self._begin_cluster(State(self._state.target))
        self._failing.clear()
        for spans in self._spans.values():
            spans.end(t)
        for series in self._series.values():
            series.add(t, None)
        self._phase(t, "rebuilding the cluster")

    def _leader_changed(self, t: float) -> None:
        self._sieve.forget(t)
        old, self._leader = self._leader, self._state.leader
        if old:
            self._spans[old, "leader"].end(t)
            # What only a leader is asked will not be asked of it again.
            self._failing[old] = {x for x in self._failing[old] if entries_for(self._state, old, x)}
        if self._leader:
            self._spans[self._leader, "leader"].begin(t, "leader")

    def _poll(self, poll: e.Poll) -> None:
        node = self._state.nodes.get(poll.node)
        if node is None or node.last.get(poll.TOPIC) is not poll:
            return
        if poll.TOPIC in TOPICS:
            self._sight(poll)
        if isinstance(poll, e.TasksPoll):
            count = sum(sum(frames.values()) for frames in node.tasks.values())
            self._series["tasks", poll.node].add(poll.t, count if poll.outcome == "ok" else None)
            for line, (owner, glob) in self._digest.task_lines.items():
                if owner == poll.node:
                    groups = [x for x in node.tasks if x == glob or fnmatchcase(x, glob)]
                    count = sum(sum(node.tasks[group].values()) for group in groups)
                    self._series["leaks", line].add(poll.t, count if poll.outcome == "ok" else None)
        elif isinstance(poll, e.UsagePoll):
            for name, value in poll.values.items():
                shown = round(value / 2**20, 1) if name == "memory" else round(value)
                self._series[name, poll.node].add(poll.t, shown)

    def _sight(self, poll: e.Poll) -> None:
        failing = self._failing[poll.node]
        if not poll.answered and entries_for(self._state, poll.node, poll.TOPIC):
            failing.add(poll.TOPIC)
            label = one_line(f"{poll.TOPIC} not read: {poll.error}", 80)
            self._spans[poll.node, "blind"].begin(poll.start, label)
        else:
            failing.discard(poll.TOPIC)
            if not failing and self._state.awake(poll.node):
                self._spans[poll.node, "blind"].end(poll.t)

    def _is_named(self, job: Job) -> bool:
        """Of two jobs with one id, the first is the one that a finding names."""
        which = self._cluster, job.subject
        return which in self._subjects and self._keys.setdefault(which, job.key) == job.key

    def _ledger(self, poll: e.LedgerPoll) -> None:
        jobs = self._state.jobs
        for entry in poll.entries:
            if (job := jobs.live.get(jobs.key_of(entry.job))) and self._is_named(job):
                self._note_runs(job)

    def _note_runs(self, job: Job) -> None:
        runs = {run.mark: run for run in self._state.ledger.runs(job.key)}
        self._digest.runs[self._cluster, job.subject] |= runs

    def _jobs(self, t: float, changes: Changes) -> None:
        state = self._state
        for job in filter(self._is_named, changes.jobs):
            self._digest.trails[self._cluster, job.subject] = job.trail
            self._note_runs(job)
        known = any(state.read_at(node, "jobs") > NEVER for node in state.authority.deciders)
        for job, _, after in changes.transitions:
            self._counts[self._states.pop(job.key, "")] -= 1
            if after and after.state in LIVE_STATES:
                self._states[job.key] = after.state
                self._counts[after.state] += 1
        shown = [self._counts[name] if known else None for name in LIVE_STATES]
        for name, count, before in zip(LIVE_STATES, shown, self._shown, strict=True):
            if count != before:
                self._series["jobs", name].add(t, count)
        self._shown = shown
