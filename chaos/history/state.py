"""The state that a history folds into, one event at a time. Checks only read it."""

from collections import Counter
from collections.abc import Callable

import msgspec

from chaos.history import events as e
from chaos.history.authority import authority_of
from chaos.history.calm import Calm
from chaos.history.jobs import Finished, Job, JobTable, Transition
from chaos.history.ledger import Ledger
from chaos.history.nodes import NEVER, STEADY, Listed, NodeState, Roster
from chaos.history.ticket import Ticket
from chaos.history.workers import Workers
from chaos.spec.target import TOPICS, Target


class Changes(msgspec.Struct):
    """What one event did."""

    jobs: list[Job] = []
    """Those of which a view, the truth or the ledger has changed."""
    transitions: list[Transition] = []
    ended: list[Job] = []
    """Those of ours that have come to an end, or to another one."""
    answered: e.Asked | None = None


class State:
    """One cluster's life. A rebuilt cluster gets a new State."""

    def __init__(self, target: Target, history_format: int = e.FORMAT) -> None:
        self.target, self.history_format = target, history_format
        self.now = 0.0
        self.nodes = {name: NodeState() for name in target.nodes}
        self.jobs = JobTable()
        self.ledger = Ledger(shows_ends=target.ledger or target.maps("executions", "end"))
        self.calm = Calm(target)
        self.authority = authority_of(target, self.nodes, self.read_at)
        self.settling_since: float | None = None
        self.quiet_since: float | None = None

        self.last_success = NEVER
        self.fresh_success = NEVER
        """When the most recently submitted job that succeeded was submitted."""
        self.finished: Counter[str] = Counter()
        """How many of our jobs have each end."""
        self.last_submit: e.Answered | None = None

        self._calls: dict[int, e.Asked] = {}
        self._retiring: list[Job] = []
        self._elects = target.elects
        self._forgets, self._has_ledger = target.forgets, target.has_ledger
        self._observed = {topic: target.observed(topic) for topic in TOPICS}
        self._always_asked = {topic: _always_asked(target, topic) for topic in TOPICS}
        self._workers = Workers(target)

    # Nodes

    @property
    def ready(self) -> bool:
        return self.calm.ready_at is not None

    @property
    def leader(self) -> str | None:
        return self.authority.leader

    def awake(self, node: str) -> bool:
        return self.nodes[node].up and not self.calm.under(node, "paused")

    def should_answer(self, node: str) -> bool:
        return self.nodes[node].up and not self.calm.under(node, "down", "paused", "cut")

    def role(self, node: str) -> str:
        election = self.authority.election_of(node) if self._elects else None
        if election is None:
            return self.target.group_of(node)
        role = "leader" if node == election.leader else "follower"
        is_first = election is self.authority.election
        return role if is_first else f"{self.target.group_of(node)} {role}"

    def is_asked(self, node: str, topic: str) -> bool:
        """False where a view is void: a standby's, or that of a node asked only while it led."""
        if (poll := self.nodes[node].last.get(topic)) and poll.outcome == "standby":
            return False
        return node in self._always_asked[topic] or (
            node == self.authority.last_leader and node in self._observed[topic]
        )

    def read_at(self, node: str, topic: str) -> float:
        """When the last read of the node's view began, or NEVER if the view is not known now."""
        poll = self.nodes[node].last.get(topic)
        if poll is None or poll.outcome != "ok":
            return NEVER
        counts = node == self.leader or (
            node in self._always_asked[topic] and self.should_answer(node)
        )
        return poll.start if counts else NEVER

    def roster(self) -> Roster:
        """The leader's list of workers or, where it is not asked, all the lists together."""
        nodes = self._observed["workers"]
        if (leader := self.authority.last_leader) and leader in nodes:
            nodes = [leader]
        asked = [node for node in nodes if self.is_asked(node, "workers")]
        reads = sorted((self.read_at(node, "workers"), node) for node in asked)
        freshest = {
            worker.name: Listed(worker, node, read_at)
            for read_at, node in reads
            for worker in self.nodes[node].workers
        }
        return Roster(list(freshest.values()), reads[0][0] if reads else NEVER)

    def ledger_at(self) -> float:
        """When all of the ledger had been read, or NEVER if some of it is not known now."""
        keepers = [
            node for node in self._observed["executions"] if self.is_asked(node, "executions")
        ]
        return min([self.ledger.read_at, *(self.read_at(node, "executions") for node in keepers)])

    # Jobs

    def is_over(self, job: Job) -> bool:
        """Whether its authority has nothing more to do for it."""
        if job.truth or job.seen_final or job.ticket is None:
            return job.truth is None or job.truth.state in e.FINAL
        if job.ticket.end:
            return True
        return job.ticket.outcome != "accepted" and self._is_known_absent(job, job.ticket)

    def is_touched(self, ticket: Ticket) -> bool:
        """Whether a fault hit the job's worker in the job's life."""
        if ticket.operated_on or not ticket.hit.isdisjoint(ticket.workers):
            return True
        return not ticket.workers and self.may_hit_a_worker(ticket.hit)

    def failed_unrun(self, ticket: Ticket) -> bool:
        """It was told to fail and is shown failed, but our ledger has no run that got that far."""
        told = ticket.spec.fails and ticket.end == "failed" and not ticket.cancel_asked
        return told and self.target.ledger and not ticket.finished_runs

    def may_hit_a_worker(self, nodes: frozenset[str]) -> bool:
        return self._workers.may_include(nodes)

    def busy_until(self) -> float:
        """When the last of our running jobs should end."""
        return max(
            (
                job.since + (job.ticket.spec.runtime or 0)
                for job in self.jobs.ours.values()
                if job.ticket and job.state == "running"
            ),
            default=NEVER,
        )

    def _is_known_absent(self, job: Job, ticket: Ticket) -> bool:
        return not ticket.unanswered and self.authority.read_at(job) > ticket.answered_at

    # The fold

    def apply(self, event: e.Event) -> Changes:
        self.now, changes = event.t, Changes()
        match event:
            case e.Poll():
                self._poll(event, changes)
            case e.Asked():
                self._asked(event)
            case e.Answered():
                changes.answered = self._answered(event)
            case e.NodeUp() | e.NodeDown():
                self._node_changed(event)
            case e.FaultBegan():
                self._fault_began(event)
            case e.FaultEnded():
                self.calm.end(event)
                self._disturbed()
            case e.Ready():
                self.calm.ready_at = event.t
                self._disturbed()
                self.calm.steady = True
            case e.Stalled():
                self._starved()
                self._disturbed()
            case e.Overloaded():
                self._starved()
                self.calm.note_overload(event.t)
            case e.SettleBegan() | e.SettleEnded():
                self.settling_since = event.t if isinstance(event, e.SettleBegan) else None
            case e.QuietBegan() | e.QuietEnded():
                self.quiet_since = event.t if isinstance(event, e.QuietBegan) else None
            case e.Began():
                self.history_format = event.format
        self._review_starts()
        return changes

    def _review_starts(self) -> None:
        for node, deadline in list(self._workers.unproven.items()):
            if self.now > deadline:
                del self._workers.unproven[node]
            elif self._is_shown_away(node):
                self._expose()
                self.calm.is_starting(node, self._workers.unproven.pop(node), self.now)
        for node, deadline in list(self.calm.starting.items()):
            if self.now > deadline or self._has_answered(node):
                self._expose()
                self.calm.has_started(node, self.now)

    def retire(self, is_watched: Callable[[Job], bool]) -> list[tuple[str, Finished]]:
        """Sets aside the jobs that are done with, and returns those now beyond the horizon."""
        candidates, self._retiring, forgotten = self._retiring, [], []
        for job in candidates:
            if self.jobs.live.get(job.key) is not job or not self._is_done_with(job):
                continue
            if is_watched(job):
                self._retiring.append(job)
                continue
            self.ledger.release(job.key)
            if oldest := self.jobs.retire(job):
                forgotten.append(oldest)
        self._retiring = list({job.key: job for job in self._retiring}.values())
        return forgotten

    def _is_done_with(self, job: Job) -> bool:
        return (
            self.is_over(job)
            and not (job.ticket and job.ticket.unanswered)
            and all(row.state in e.FINAL for row in job.views.values())
        )

    def _node_changed(self, event: e.NodeUp | e.NodeDown) -> None:
        node = self.nodes[event.node]
        if isinstance(event, e.NodeDown):
            node.exited_unasked = self.ready and not node.told_to_exit
            brief = event.t - node.up_since < STEADY and not node.told_to_exit
            node.brief_lives = node.brief_lives + 1 if brief else 0
        node.up, node.up_since = isinstance(event, e.NodeUp), event.t
        node.status = event.status if isinstance(event, e.NodeDown) else None
        node.claims, node.last = False, {}
        self.calm.starting.pop(event.node, None)
        self._workers.unproven.pop(event.node, None)
        if node.up:
            node.life, node.told_to_exit = node.life + 1, False
            if self.ready and self.history_format > 1:
                self.calm.starting[event.node] = deadline = event.t + self.target.start_timeout
                if not any(event.node in self._always_asked[topic] for topic in TOPICS):
                    self._workers.unproven[event.node] = deadline
        self._disturbed()

    def _has_answered(self, name: str) -> bool:
        """A node that we ask nothing shows that it has started in the list of workers."""
        node = self.nodes[name]
        if topics := [topic for topic in TOPICS if name in self._always_asked[topic]]:
            return all(topic in node.last and node.last[topic].answered for topic in topics)
        return name not in self._workers.listed or any(
            worker.name == name and worker.state != "down" and read_at >= node.up_since
            for worker, _, read_at in self.roster().listed
        )

    def _is_shown_away(self, name: str) -> bool:
        roster = self.roster()
        present = (each.name == name and each.state != "down" for each in roster.known)
        read = roster.read_at >= self.nodes[name].up_since
        return name in self._workers.listed and read and not any(present)

    def _prove_starts(self, ticket: Ticket) -> None:
        """A job that was submitted after a restart has succeeded, there or who knows where."""
        for node in list(self._workers.unproven):
            there = node in ticket.workers or not ticket.workers
            if there and ticket.asked_at > self.nodes[node].up_since:
                del self._workers.unproven[node]

    @property
    def _hit(self) -> frozenset[str]:
        return self.calm.hit.union(self._workers.unproven)

    def _fault_began(self, fault: e.FaultBegan) -> None:
        self.calm.begin(msgspec.structs.replace(fault, others=self._workers.far_ends(fault)))
        if fault.effect == "down":
            for name in fault.nodes:
                self.nodes[name].told_to_exit = True
        if fault.disturbs:
            self._disturbed()

    def _disturbed(self) -> None:
        self._expose()
        self.calm.disturb(self.now, {name for name, node in self.nodes.items() if not node.up})
        self._expose()
        for name, node in self.nodes.items():
            node.claims &= self.awake(name)
        self.authority.elect(self.now, self.awake)

    def _expose(self) -> None:
        """Notes on each unfinished job of ours what it is going through."""
        hit, outage = self._hit, self.calm.outage(self.now)
        for job in self.jobs.ours.values():
            if job.ticket and not job.ticket.end:
                # To a job, the loss of its owner is an outage even where the others serve on.
                orphaned = self.now - self.calm.since if job.owner in self.calm.hit else 0.0
                job.ticket.expose(hit, max(outage, orphaned))

    def _starved(self) -> None:
        for job in self.jobs.ours.values():
            if job.ticket and not job.ticket.end:
                job.ticket.starved = True

    def _asked(self, asked: e.Asked) -> None:
        self._calls[asked.id] = asked
        if asked.job and asked.operation == "submit":
            job = self.jobs.submitted(asked.job, ticket := Ticket(asked.spec, asked.t))
            job.owner = self.authority.owner_of_jobs_sent_to(asked.node)
            ticket.expose(self._hit, 0)
        elif known := self.jobs.ticket(asked.job or ""):
            known.ask(asked)

    def _answered(self, answer: e.Answered) -> e.Asked | None:
        asked = self._calls.pop(answer.id, None)
        if asked and asked.job and (ticket := self.jobs.ticket(asked.job)):
            ticket.hear(asked, answer)
            job = self.jobs.get(asked.job)
            job.note(answer.t, "harness", f"{asked.operation} at {asked.node}: {answer.outcome}")
            if asked.operation == "submit":
                self.last_submit = answer
                if answer.job_id is not None:
                    self.jobs.identify(job, answer.job_id)
                    early = self.ledger.rename(answer.job_id, job.key)
                    ticket.finished_runs += tuple(run.mark for run in early if run.ended)
        return asked

    def _poll(self, poll: e.Poll, changes: Changes) -> None:
        if isinstance(poll, e.LedgerPoll) and poll.outcome == "ok":
            changes.jobs = self._ledger_poll(poll)
        if (node := self.nodes.get(poll.node)) is None:
            return
        # A read that began in an earlier life still carries changes, but vouches for nothing.
        current = node.up and poll.start >= node.up_since
        if current:
            node.last[poll.TOPIC] = poll
        match poll:
            case e.LeaderPoll():
                node.claims = current and poll.leads and self.awake(poll.node)
                self.authority.elect(self.now, self.awake)
            case e.JobsPoll() if poll.answered:
                self._jobs_poll(poll, changes)
            case e.WorkersPoll() if poll.workers is not None:
                node.workers = poll.workers
                for worker in poll.workers:
                    if worker.name in self.nodes:
                        self._workers.listed.add(worker.name)
                    for job_id in worker.jobs:
                        self._place(self.jobs.ours.get(self.jobs.key_of(job_id)), worker.name)
            case e.TasksPoll():
                node.tasks = node.tasks if poll.groups is None else poll.groups
                for group, stacks in poll.stacks.items():
                    node.stacks[group] = node.stacks.get(group, {}) | stacks
            case e.MetricsPoll():
                merged = node.metrics | poll.values
                node.metrics = {name: value for name, value in merged.items() if value is not None}

    def _ledger_poll(self, poll: e.LedgerPoll) -> list[Job]:
        changed: dict[str, Job] = {}
        for entry in poll.entries:
            key = self.jobs.key_of(entry.job)
            ticket = self.jobs.ticket(key)
            if ticket and entry.mark in ticket.finished_runs:
                continue  # Several nodes may each report the same run from a user's ledger.
            run = self.ledger.add(key, entry, poll.t)
            if ticket:
                if (
                    entry.node in self._workers.unproven
                    and run.began_after > self.nodes[entry.node].up_since
                ):
                    del self._workers.unproven[entry.node]
                self._place(changed.setdefault(key, self.jobs.get(key)), entry.node)
                if run.ended:
                    ticket.finished_runs += (run.mark,)
            if entry.kind != "beat" and (job := self.jobs.live.get(key)):
                job.note(poll.t, "ledger", f"{entry.kind} on {entry.node}")
        self.ledger.read_at = poll.start
        return list(changed.values())

    def _jobs_poll(self, poll: e.JobsPoll, changes: Changes) -> None:
        gone = poll.gone
        if poll.outcome == "standby":
            gone = [key for key, job in self.jobs.live.items() if poll.node in job.views]
        shown = self.jobs.show(poll.node, poll.rows, gone, poll.t)
        decided = self.authority.decides(poll, shown, self.jobs)
        changes.jobs = max(shown, decided, key=len)
        for job in decided:
            if (row := job.views.get(poll.node)) != job.truth:
                changes.transitions.append(job.decide(row, self.now))
        for job in self.jobs.ours.values():
            for view in job.views.values():
                self._place(job, view.node)
            if job.ticket and self._review_end(job, job.ticket):
                changes.ended.append(job)
        self._retiring += [*changes.jobs, *self.jobs.ours.values()]

    def _place(self, job: Job | None, node: str | None) -> None:
        if job and job.ticket and node is not None and node in self.nodes:
            job.ticket.place(node)
            self._workers.note_job_on(node)

    def _review_end(self, job: Job, ticket: Ticket) -> bool:
        """Whether the job has a new end. An end is taken back if the job is live again."""
        if (end := self._end_of(job, ticket)) == ticket.end:
            return False
        if ticket.end:
            self.finished -= Counter([ticket.end])
        ticket.expose(self.calm.hit, self.calm.outage(self.now))
        ticket.end, ticket.ended_at = end, self.now
        if end:
            self.finished[end] += 1
        if end == "succeeded":
            self.last_success = self.now
            self._prove_starts(ticket)
            self.fresh_success = max(self.fresh_success, ticket.asked_at)
        return end is not None

    def _end_of(self, job: Job, ticket: Ticket) -> str | None:
        if job.truth or job.seen_final:
            return job.last_truth.state if job.last_truth and job.seen_final else None
        existed = job.last_truth or ticket.outcome == "accepted"
        if ticket.end or not (existed and self._is_known_absent(job, ticket)):
            return ticket.end
        if ticket.may_be_cancelled:
            return "cancelled"
        if self._forgets and (ticket.finished_runs or not self._has_ledger):
            return "failed" if ticket.spec.fails else "succeeded"
        return None


def _always_asked(target: Target, topic: str) -> set[str]:
    """The nodes that are asked whether they lead or not."""
    names = [name for entry in target.observe.entries(topic) for name in entry.names]
    return set(target.members([name for name in names if name != "leader"]))
