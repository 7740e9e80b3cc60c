"""A history folds into this state, one event at a time. Checks only read it."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator

import msgspec

from chaos.history import events as e
from chaos.history.calm import tolerated
from chaos.history.job_facts import JobFacts
from chaos.history.jobs import Finished, Job, Transition
from chaos.history.ledger import Execution
from chaos.history.nodes import NEVER, STEADY
from chaos.history.starts import Starts
from chaos.history.ticket import Ticket
from chaos.spec.steps import MAY_END_A_NODE
from chaos.spec.target import Target


class Changes(msgspec.Struct):
    """The changes say what one event did."""

    jobs: list[Job] = []
    """A view, the truth or the ledger has changed for these jobs."""
    transitions: list[Transition] = []
    ended: list[Job] = []
    """These jobs of ours have come to an end, or to another one."""
    to_review: list[Job] = []
    """At a read of jobs, these are all of ours but those that only go on waiting."""
    ticks: list[Job] = []
    """These ticks are seen for the first time, the earliest first."""
    answered: e.Asked | None = None


class State(JobFacts):
    """A state covers one cluster's life. A rebuilt cluster gets a new State."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.settling_since: float | None = None
        self.quiet_since: float | None = None

        self.last_success = NEVER
        self.fresh_success = NEVER
        """The latest job that succeeded was submitted at this time."""
        self.finished: Counter[str] = Counter()
        """This counts how many of our jobs have each end."""
        self.last_submit: e.Answered | None = None

        self._calls: dict[int, e.Asked] = {}
        self._retiring: list[Job] = []
        self._unseen_ticks = deque(Ticket(e.JobSpec(), NEVER) for _ in range(2))
        """The cluster went through this since its last two reads, and so may a new tick have."""
        self._has_families = target.has_families
        self._starts = Starts(self, self._workers)

    def apply(self, event: e.Event) -> Changes:
        self.now, changes = event.t, Changes()
        if self.calm.backing_off and self.calm.end_backoffs(event.t):
            self._disturbed()
        match event:
            case e.Poll():
                self._poll(event, changes)
            case e.Asked():
                self._asked(event)
            case e.Answered():
                self._answered(event, changes)
            case e.NodeUp() | e.NodeDown():
                self._node_changed(event)
            case e.FaultBegan():
                self._fault_began(event)
            case e.FaultEnded():
                self._fault_ended(event)
            case e.Ready():
                self.calm.ready_at = event.t
                for node in self.nodes.values():
                    node.brief_lives = 0
                self._disturbed()
                self.calm.steady = True
            case e.Stalled():
                self.hazards.note_stall(event.why, event.seconds, event.t)
            case e.ServiceExited():
                self.hazards.note_service_down(event.name, event.t)
            case e.ServiceStarted():
                self.hazards.note_service_back(event.name, event.t)
            case e.Overloaded():
                self.hazards.note_overload(self.speed, event.t)
            case e.SettleBegan() | e.SettleEnded():
                self.settling_since = event.t if isinstance(event, e.SettleBegan) else None
            case e.QuietBegan() | e.QuietEnded():
                self.quiet_since = event.t if isinstance(event, e.QuietBegan) else None
        self._starts.review(self._expose)
        if self.fault_times.is_felt or self.calm.starting:
            self.fault_times.note(self.now, self._hit, calm=self.calm.holds)
        return changes

    def may_be_queued_until(self) -> float | None:
        """With no list, a job that is to run again looks like a lost one while others run."""
        if self.target.lists_jobs:
            return None
        running = filter(self.is_work, self.jobs.running())
        is_busy = any(self.ledger.beating(job.key) for job in running)
        return self.now if is_busy else self.last_success

    def retire(self, is_watched: Callable[[Job], bool]) -> list[tuple[str, Finished]]:
        """Sets aside the jobs that are done with, and returns those now beyond the horizon."""
        candidates, self._retiring, forgotten = self._retiring, [], []
        for job in candidates:
            if self.jobs.live.get(job.key) is not job or not self._is_done_with(job):
                continue
            if is_watched(job) or self._awaits_adoption(job):
                self._retiring.append(job)
                continue
            # One that only a worker has shown may yet turn out to be a tick of ours.
            if job.ticket or job.last_truth or not self.families.periodic:
                self.ledger.release(job.key)
            if oldest := self.jobs.retire(job):
                forgotten.append(oldest)
        self._retiring = list({job.key: job for job in self._retiring}.values())
        return forgotten

    def _is_done_with(self, job: Job) -> bool:
        family = self.families.get(job.key)
        return (
            self.is_over(job)
            and not (family and family.under_way)
            and not (job.ticket and job.ticket.unanswered)
            and all(row.state in e.FINAL for row in job.views.values())
        )

    def _awaits_adoption(self, job: Job) -> bool:
        """A node that showed a tick while its word did not count will not repeat the row."""
        if job.ticket or job.last_truth or all(row.tick is None for row in job.views.values()):
            return False
        shown_at = max((at for at, _, _ in job.trail), default=NEVER)
        return self.authority.listed_at < shown_at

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
            node.life, node.told_to_exit, node.may_exit_until = node.life + 1, False, NEVER
            if self.ready:
                self._starts.begin(event.node)
        self._disturbed()

    def _fault_began(self, fault: e.FaultBegan) -> None:
        self.calm.begin(msgspec.structs.replace(fault, others=self._workers.far_ends(fault)))
        for node in (self.nodes[name] for name in fault.nodes):
            node.told_to_exit |= fault.effect == "down"
            node.may_exit_until = (
                math.inf if fault.effect in MAY_END_A_NODE else node.may_exit_until
            )
        if fault.disturbs:
            self._disturbed()

    def _fault_ended(self, event: e.FaultEnded) -> None:
        fault = self.calm.faults.get(event.id)
        was_ahead = fault and event.undone and fault.offset > 0
        if fault and was_ahead and not tolerated(self.target, [(fault.effect, fault.nodes)]):
            self.hazards.note_clock_put_back(fault.offset, event.t)
        self.calm.end(event)
        for name in event.nodes:
            node = self.nodes[name]
            if node.may_exit_until == math.inf and not self.calm.is_held(name, *MAY_END_A_NODE):
                node.may_exit_until = event.t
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
        self.fault_times.note(self.now, hit, calm=self.calm.holds)
        self._unseen_ticks[-1].expose(hit, outage)
        for job in self.jobs.ours.values():
            if job.ticket and not job.ticket.end:
                # To a job, the loss of its owner is an outage even where the others serve on.
                orphaned = self.now - self.calm.since if job.owner in self.calm.hit else 0.0
                job.ticket.expose(hit, max(outage, orphaned))

    def _asked(self, asked: e.Asked) -> None:
        self._calls[asked.id] = asked
        if asked.job and asked.operation == "submit":
            for job in self._submitted(asked.job, asked):
                job.owner = self.authority.owner_of_jobs_sent_to(asked.node)
                if job.ticket:
                    job.ticket.expose(self._hit, 0)
        elif family := self.families.get(asked.job):
            self.families.ask(family, asked)
        elif known := self.jobs.ticket(asked.job or ""):
            known.ask(asked)

    def _submitted(self, key: str, asked: e.Asked) -> list[Job]:
        if (kind := self.target.kind(asked.kind)).is_family:
            return self.families.begin(key, kind, asked)
        return [self.jobs.submitted(key, Ticket(asked.spec, asked.t, kind=kind))]

    def _answered(self, answer: e.Answered, changes: Changes) -> None:
        asked = changes.answered = self._calls.pop(answer.id, None)
        if not (asked and asked.job):
            return
        if asked.operation == "submit":
            self.last_submit = answer
        if family := self.families.get(asked.job):
            changes.jobs = self.families.hear(family, asked, answer)
        elif ticket := self.jobs.ticket(asked.job):
            ticket.hear(asked, answer)
            job = self.jobs.get(asked.job)
            job.note(answer.t, "harness", f"{asked.operation} at {asked.node}: {answer.outcome}")
            if asked.operation == "submit" and answer.job_id is not None:
                self.jobs.identify(job, answer.job_id)
                self._claim_runs(job, self.ledger.rename(answer.job_id, job.key))

    def _claim_runs(self, job: Job, early: list[Execution]) -> None:
        """Takes the runs that the ledger showed before we knew whose they were."""
        for run in early:
            self._place(job, run.node)
            if job.ticket:
                job.ticket.note_run(run)

    def _poll(self, poll: e.Poll, changes: Changes) -> None:
        if isinstance(poll, e.LedgerPoll) and poll.outcome == "ok":
            changes.jobs = self._ledger_poll(poll)
        if isinstance(poll, e.JobsPoll) and not poll.answered:
            changes.to_review = list(self.jobs.active.values())
        if (node := self.sources.get(poll.node)) is None:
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
            if ticket and any(run.ended and run.mark == entry.mark for run in ticket.runs):
                continue  # Several nodes may each report the same run from a user's ledger.
            run = self.ledger.add(key, entry, poll.t)
            if ticket:
                self._starts.note_run(entry.node, run.began_after)
                self._place(changed.setdefault(key, self.jobs.get(key)), entry.node)
                ticket.note_run(run)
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
        changes.jobs = list(shown if len(shown) >= len(decided) else decided)
        for job in decided:
            if (row := job.views.get(poll.node)) != job.truth:
                changes.transitions.append(self.jobs.decide(job, row, self.now))
        if self._has_families:
            self._follow_families(changes)
        for job in list(self.jobs.active.values()):
            for view in job.views.values():
                self._place(job, view.node)
            if job.ticket:
                self._review_end(job, job.ticket, changes)
        changes.to_review = list(self.jobs.active.values())
        for job in filter(self._only_waits, changes.to_review):
            del self.jobs.active[job.key]
        self._retiring += [*changes.jobs, *self.jobs.active.values()]

    def _only_waits(self, job: Job) -> bool:
        """A job that only waits needs no review until a view of it, or a dependency, changes."""
        ticket = job.ticket
        if ticket is None or ticket.unanswered or ticket.end or ticket.hold_asked:
            return False
        if job.truth is None:
            expected = ticket.outcome == "accepted" and not ticket.cancel_asked
            return expected and not job.views and self.families.is_yet_to_be_listed(job)
        return all(row.state == "pending" for row in (job.truth, *job.views.values()))

    def _follow_families(self, changes: Changes) -> None:
        for job in changes.jobs:
            if job.id and job.ticket and job.ticket.kin:
                self._claim_runs(job, self.ledger.rename(job.id, job.key))
        for job, _, _ in changes.transitions:
            self.families.note_row(job)
        fresh = [(job, row) for job, _, row in changes.transitions if row and not job.ticket]
        changes.ticks = list(self._adopt([each for each in fresh if each[1].tick is not None]))
        if (listed_at := self.authority.listed_at) > self._unseen_ticks[-1].asked_at:
            self._unseen_ticks.popleft()
            self._unseen_ticks.append(Ticket(e.JobSpec(), listed_at, hit=self._hit))

    def _adopt(self, ticks: list[tuple[Job, e.Row]]) -> Iterator[Job]:
        for job, row in sorted(ticks, key=lambda each: each[1].tick or 0):
            if (
                self.families.adopt(job, row, self.now, self._unseen_ticks[-1].asked_at)
                and job.ticket
            ):
                job.ticket.expose(self._hit, self.calm.outage(self.now))
                job.ticket.unseen_for = self.now - self._unseen_ticks[0].asked_at
                for past in self._unseen_ticks:
                    job.ticket.expose(past.hit, past.outage)
                self._claim_runs(job, self.ledger.runs(job.key))
                yield job

    def _place(self, job: Job | None, node: str | None) -> None:
        if job and job.ticket and node is not None and node in self.nodes:
            if job.ticket.outcome != "accepted" and not job.ticket.workers:
                # We may have given it up as never sent, and so missed what it went through.
                job.ticket.expose(self.fault_times.hit_since(job.ticket.asked_at), 0)
            job.ticket.place(node)
            self._workers.note_job_on(node)

    def _review_end(self, job: Job, ticket: Ticket, changes: Changes) -> None:
        """An end is taken back if the job is live again."""
        if (end := self._end_of(job, ticket)) == (before := ticket.end):
            return
        if before:
            self.finished -= Counter([before])
        ticket.expose(self.calm.hit, self.calm.outage(self.now))
        ticket.end, ticket.ended_at = end, self.now
        changes.jobs += self.families.note_end(job, ticket, before)
        if end:
            self.finished[end] += 1
            changes.ended.append(job)
        if end == "succeeded":
            self._starts.note_success(ticket)
            self.last_success = self.now if self.is_work(job) else self.last_success
            if not ticket.is_tick:
                self.fresh_success = max(self.fresh_success, ticket.asked_at)
