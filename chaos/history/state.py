"""The state that a history folds into, one event at a time. Checks only read it."""

from collections import Counter
from collections.abc import Callable

import msgspec

from chaos.history import events as e
from chaos.history.jobs import Finished, Job, JobTable, Transition
from chaos.history.nodes import NEVER, STEADY
from chaos.history.starts import Starts
from chaos.history.ticket import Ticket
from chaos.history.views import Views
from chaos.history.workers import Workers
from chaos.spec.target import Target


class Changes(msgspec.Struct):
    """What one event did."""

    jobs: list[Job] = []
    """Those of which a view, the truth or the ledger has changed."""
    transitions: list[Transition] = []
    ended: list[Job] = []
    """Those of ours that have come to an end, or to another one."""
    answered: e.Asked | None = None


class State(Views):
    """One cluster's life. A rebuilt cluster gets a new State."""

    def __init__(self, target: Target, history_format: int = e.FORMAT) -> None:
        super().__init__(target)
        self.history_format, self.jobs = history_format, JobTable()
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
        self._forgets, self._has_ledger = target.forgets, target.has_ledger
        self._workers = Workers(target)
        self._starts = Starts(self, self._workers)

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
                for node in self.nodes.values():
                    node.brief_lives = 0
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
        self._starts.review(self._expose)
        return changes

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
        self._starts.forget(event.node)
        if node.up:
            node.life, node.told_to_exit = node.life + 1, False
            if self.ready and self.history_format > 1:
                self._starts.begin(event.node)
        self._disturbed()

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

    @property
    def _hit(self) -> frozenset[str]:
        return self.calm.hit.union(self._starts.unproven)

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
                self._starts.note_run(entry.node, run.began_after)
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
            self._starts.note_success(ticket)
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
