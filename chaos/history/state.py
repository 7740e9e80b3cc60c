"""The state that a history folds into, one event at a time."""

from collections import Counter, deque

from chaos.history import events as e
from chaos.history.calm import tolerated
from chaos.history.jobs import Job, JobTable, Ticket, Transition, other_attempt, same_attempt
from chaos.history.ledger import Ledger
from chaos.history.nodes import NEVER, NodeState
from chaos.spec.steps import Effect
from chaos.spec.target import TOPICS, Target


class State:
    """One cluster's life. A rebuilt cluster gets a new State."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.now = 0.0
        self.ready = False
        self.nodes = {name: NodeState() for name in target.nodes}
        self.jobs = JobTable()
        self.ledger = Ledger()

        self.faults: dict[int, e.FaultBegan] = {}
        """The faults in force, each with the nodes that it still holds."""
        self.calm = False
        self.calm_since = 0.0
        self.steady = False
        """It has shown that it works, and nothing has disturbed it since."""
        self.overloads: deque[float] = deque(maxlen=3600)
        """The end of each second in which the machine was overloaded."""
        self.unjudged: dict[str, None] = {}
        """The reasons of symptoms that outlasted their grace only by counting those seconds."""
        self.settling_since: float | None = None
        self.quiet_since: float | None = None

        self.leader: str | None = None
        self.leader_since = 0.0
        self.leaders: deque[tuple[float, str]] = deque(maxlen=64)

        self.last_success = NEVER
        self.fresh_success = NEVER
        """When the most recently submitted job that succeeded was submitted."""
        self.finished: Counter[str] = Counter()
        self.calls: dict[int, e.Asked] = {}
        self.last_submit: e.Answered | None = None

        # What the last event did.
        self.changed: list[Job] = []
        self.transitions: list[Transition] = []
        self.answered: e.Asked | None = None

        self._candidates = target.candidates
        self._owners = set(target.members(target.observe.owners or []))
        self._elects, self._forgets = target.elects, target.forgets
        self._asked_as_leader = {topic: _asked_only_as_leader(target, topic) for topic in TOPICS}
        self._impaired: dict[Effect, set[str]] = {}
        self._synced: str | None = None
        self._retiring: list[Job] = []

    # Questions

    def under(self, node: str, *effects: Effect) -> bool:
        return any(node in self._impaired.get(effect, ()) for effect in effects)

    def awake(self, node: str) -> bool:
        return self.nodes[node].up and not self.under(node, "paused")

    def should_answer(self, node: str) -> bool:
        return self.nodes[node].up and not self.under(node, "down", "paused", "cut")

    def role(self, node: str) -> str:
        if not self._elects or node not in self._candidates:
            return self.target.group_of(node)
        return "leader" if node == self.leader else "follower"

    def read_at(self, node: str, topic: str) -> float:
        """When the node's view was last read, or NEVER if the view does not count now."""
        counts = node == self.leader or (
            self.should_answer(node) and node not in self._asked_as_leader.get(topic, ())
        )
        return self.nodes[node].read_at.get(topic, NEVER) if counts else NEVER

    def authority(self, job: Job) -> str | None:
        return job.owner if self._owners else self.leader

    def truth_at(self, job: Job) -> float:
        """When the job's authority was last read, or NEVER if there is none now."""
        node = self.authority(job)
        if node is None and self._owners:
            # No owner lists it, which is known once they have all been read.
            return min(self.read_at(owner, "jobs") for owner in self._owners)
        if node is None or not (self._owners or node == self._synced):
            return NEVER
        return self.read_at(node, "jobs")

    def workers(self) -> tuple[list[e.Worker], str | None]:
        """The leader's list of workers, or else the most recent one, and whose it is."""
        at, node = max((self.read_at(name, "workers"), name) for name in self.nodes)
        if self.leader and self.read_at(self.leader, "workers") > NEVER:
            node = self.leader
        return (self.nodes[node].workers, node) if at > NEVER else ([], None)

    def is_over(self, job: Job) -> bool:
        """Whether its authority has nothing more to do for it."""
        if job.truth or job.seen_final or job.ticket is None:
            return job.truth is None or job.truth.state in e.FINAL
        ticket = job.ticket
        if self.truth_at(job) <= ticket.answered_at:
            return False
        return ticket.outcome != "accepted" or ticket.written_off or self._may_leave(job, ticket)

    def _may_leave(self, job: Job, ticket: Ticket) -> bool:
        ran = not self.target.has_ledger or self.ledger.has_ended(job.key)
        return ticket.cancel_asked or (self._forgets and ran)

    def busy_until(self) -> float:
        """When the last of our running jobs should end."""
        return max(
            (
                job.since + (job.ticket.runtime or 0)
                for job in self.jobs.ours.values()
                if job.ticket and job.state == "running" and not job.reported
            ),
            default=NEVER,
        )

    # The fold

    def apply(self, event: e.Event) -> None:
        self._retire()
        self.now = event.t
        self.changed, self.transitions, self.answered = [], [], None
        match event:
            case e.Poll():
                self._poll(event)
            case e.Asked():
                self._asked(event)
            case e.Answered():
                self._answered(event)
            case e.NodeUp() | e.NodeDown():
                node = self.nodes[event.node]
                node.up, node.up_since = isinstance(event, e.NodeUp), event.t
                node.life += node.up
                node.status = event.status if isinstance(event, e.NodeDown) else None
                node.claims, node.last, node.read_at = False, {}, {}
                self._disturbed()
            case e.FaultBegan() if event.disturbs:
                self.faults[event.id] = event
                self._disturbed()
            case e.FaultEnded():
                self._fault_ended(event)
            case e.Ready() | e.Stalled():
                self.ready |= isinstance(event, e.Ready)
                self._disturbed()
                self.steady = isinstance(event, e.Ready)
            case e.Overloaded():
                self.overloads.append(event.t)
            case e.SettleBegan() | e.SettleEnded():
                self.settling_since = event.t if isinstance(event, e.SettleBegan) else None
            case e.QuietBegan() | e.QuietEnded():
                self.quiet_since = event.t if isinstance(event, e.QuietBegan) else None

    def _fault_ended(self, event: e.FaultEnded) -> None:
        # A fault that could not be undone stays, so the cluster is not blamed for it.
        if event.undone and (fault := self.faults.pop(event.id, None)):
            rest = [node for node in fault.nodes if node not in event.nodes]
            if rest:
                self.faults[fault.id] = e.FaultBegan(fault.id, fault.kind, fault.effect, rest)
        self._disturbed()

    def _disturbed(self) -> None:
        self._impaired = {"down": {name for name, node in self.nodes.items() if not node.up}}
        for fault in self.faults.values():
            self._impaired.setdefault(fault.effect, set()).update(fault.nodes)
        for name in self._impaired.get("paused", ()):
            self.nodes[name].claims = False
        self.calm = self.ready and tolerated(self.target, self._impaired.items())
        self.calm_since, self.steady = self.now, False
        self._elect()

    def _elect(self) -> None:
        claimants = [
            name
            for name in self._candidates
            if self.awake(name) and (self.nodes[name].claims or not self._elects)
        ]
        leader = claimants[0] if len(claimants) == 1 else None
        if leader == self.leader:
            return
        self.leader, self.leader_since = leader, self.now
        previous = self.leaders[-1][1] if self.leaders else None
        if leader and leader != previous:
            self.leaders.append((self.now, leader))
            for name in filter(None, (leader, previous)):
                self.nodes[name].term += 1

    def _asked(self, event: e.Asked) -> None:
        self.calls[event.id] = event
        if event.job and event.operation == "submit":
            owner = event.node if event.node in self._owners else None
            self.jobs.submitted(event, event.job).owner = owner
        elif (job := self.jobs.live.get(event.job or "")) and (ticket := job.ticket):
            ticket.cancel_asked |= event.operation == "cancel"
            if event.operation in ("hold", "release"):
                ticket.hold_asked = True
                ticket.release_asked = event.operation == "release"

    def _answered(self, event: e.Answered) -> None:
        asked = self.answered = self.calls.pop(event.id, None)
        if asked and (job := self.jobs.live.get(asked.job or "")):
            job.note(event.t, "harness", f"{asked.operation} at {asked.node}: {event.outcome}")
            if asked.operation == "submit":
                self.last_submit = event
                self.jobs.acknowledged(job, event)

    def _poll(self, poll: e.Poll) -> None:
        if isinstance(poll, e.LedgerPoll) and poll.outcome == "ok":
            self.ledger.read_at = poll.start
            for entry in poll.entries:
                key = self.jobs.key_of(entry.job)
                self.ledger.add(key, entry, poll.t)
                if entry.kind != "beat" and (job := self.jobs.live.get(key)):
                    job.note(poll.t, "ledger", f"{entry.kind} on {entry.node}")
        if (node := self.nodes.get(poll.node)) is None:
            return
        # A read that began in an earlier life still carries changes, but vouches for nothing.
        current = node.up and poll.start >= node.up_since
        if current:
            node.last[poll.TOPIC] = poll
            if poll.outcome == "ok":
                node.read_at[poll.TOPIC] = poll.start
            elif poll.outcome == "standby":
                node.read_at.pop(poll.TOPIC, None)
        match poll:
            case e.LeaderPoll():
                node.claims = current and poll.leads and self.awake(poll.node)
                self._elect()
            case e.JobsPoll():
                self._jobs_poll(poll, current)
            case e.WorkersPoll() if poll.workers is not None:
                node.workers = poll.workers
            case e.TasksPoll():
                node.tasks = node.tasks if poll.groups is None else poll.groups
                for group, stacks in poll.stacks.items():
                    node.stacks[group] = node.stacks.get(group, {}) | stacks
            case e.MetricsPoll():
                merged = node.metrics | poll.values
                node.metrics = {name: value for name, value in merged.items() if value is not None}

    def _jobs_poll(self, poll: e.JobsPoll, current: bool) -> None:
        if not poll.answered:
            return
        node = poll.node
        gone = poll.gone
        if poll.outcome == "standby":
            gone = [key for key, job in self.jobs.live.items() if node in job.views]
        self.changed = self.jobs.show(node, poll.rows, gone, poll.t)
        has_view = poll.outcome == "ok"
        if node in self._owners and has_view:
            for job in self.changed:
                if node in job.views and job.owner not in job.views:
                    job.owner = node
                if job.owner == node:
                    self._decide(job, node)
        elif has_view and current and node == self.leader and poll.start >= self.leader_since:
            if self._synced != node:
                self._synced, self.changed = node, list(self.jobs.live.values())
            for job in self.changed:
                self._decide(job, node)
        elif node == self._synced:
            self._synced = None
        self._retiring = [*self.changed, *self.jobs.ours.values()]

    def _decide(self, job: Job, authority: str) -> None:
        before, after = job.last_truth, job.views.get(authority)
        if after == job.truth:
            return
        job.truth, job.last_truth = after, after or before
        if after and not (before and before.state == after.state and same_attempt(before, after)):
            job.since = self.now
        self.transitions.append(Transition(job, before, after))

    def _retire(self) -> None:
        """Runs one event late, so that checks see a job's last change."""
        retiring, self._retiring = self._retiring, []
        for job in retiring:
            if not self.is_over(job) or self.jobs.live.get(job.key) is not job:
                continue
            if (job.ticket and job.ticket.outcome is None) or _outcome_is_disputed(job):
                continue
            if behind := [node for node, row in job.views.items() if row.state not in e.FINAL]:
                # The job stays for a node that is away to catch up, but its success counts now.
                away = all(self.read_at(node, "jobs") == NEVER for node in behind)
                if away and job.ticket and job.state == "succeeded":
                    self._succeeded(job.ticket, job.since)
                continue
            # A job that comes back from the record of finished ones has been counted.
            if job.ticket and job.ticket.asked_at:
                self._count(job, job.ticket)
            self.jobs.retire(job)
            self.ledger.release(job.key)

    def _count(self, job: Job, ticket: Ticket) -> None:
        if job.last_truth and job.seen_final:
            outcome = job.last_truth.state
        elif (job.last_truth or ticket.outcome == "accepted") and self._may_leave(job, ticket):
            ran_to = "failed" if ticket.fails else "succeeded"
            outcome = "cancelled" if ticket.cancel_asked else ran_to
        else:
            return
        self.finished[outcome] += 1
        if outcome == "succeeded":
            self._succeeded(ticket, self.now)

    def _succeeded(self, ticket: Ticket, at: float) -> None:
        self.last_success = max(self.last_success, at)
        self.fresh_success = max(self.fresh_success, ticket.asked_at)


def _asked_only_as_leader(target: Target, topic: str) -> set[str]:
    entries = target.observe.entries(topic)
    names = [
        n for each in entries for n in ([each.nodes] if type(each.nodes) is str else each.nodes)
    ]
    always = target.members([name for name in names if name != "leader"])
    return set(target.observed(topic)) - set(always)


def _outcome_is_disputed(job: Job) -> bool:
    """Such a job stays live until a check has had its say."""
    if (truth := job.truth) is None or job.reported:
        return False
    return any(
        {row.state, truth.state} == {"succeeded", "failed"} and not other_attempt(row, truth)
        for row in job.views.values()
    )
