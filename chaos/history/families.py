"""A family is a job that stands for others: its children, or the ticks of a periodic job."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chaos.history.events import FINAL, TOKEN, Answered, Asked, JobSpec, Row, child_key
from chaos.history.jobs import HORIZON, Job, JobTable
from chaos.history.nodes import NEVER
from chaos.history.ticket import Kin, Ticket
from chaos.spec.kinds import MAX_CHILDREN, Child, Kind
from chaos.spec.target import Target


class Family:
    def __init__(self, key: str, kind: Kind, ticket: Ticket) -> None:
        self.key, self.kind, self.ticket = key, kind, ticket
        self.every = float(kind.every or 0)
        self.head = Job(key, ticket=ticket)
        """The head has what we did to the family. A row of its own is a job with no ticket."""
        self.members: deque[str] = deque(maxlen=MAX_CHILDREN)
        self.under_way: dict[str, None] = {}
        """These members are free to run, and have not ended."""
        self.listed: set[str] = set()
        """These are the family's own row and its members' rows, while they are live."""
        self.succeeded = 0
        self.failed: set[str] = set()
        """These children ended without success, or cannot run because another did."""
        self.ended_at = NEVER
        """A member was last seen to end at this time."""
        self.ticked_at = NEVER
        self.ticked_after = NEVER
        """The last read that did not show the latest tick began at this time."""

    @property
    def is_ticking(self) -> bool:
        """Tells whether the job is periodic, known to exist, and not known to be cancelled."""
        exists = self.ticket.outcome == "accepted" or bool(self.members)
        return bool(self.kind.every) and exists and not self.ticket.is_stopped

    @property
    def period_began_at(self) -> float:
        """The next tick is overdue a period after this. One that may not overlap had to wait."""
        return self.ticked_at if self.kind.overlap else max(self.ticked_at, self.ended_at)

    def file(self, key: str, member: Ticket) -> None:
        if member.end or member.is_bound:
            self.under_way.pop(key, None)
        else:
            self.under_way[key] = None


class _Graph(NamedTuple):
    tasks: dict[str, Child]
    dependents: dict[str, dict[str, set[str]]]
    """For each child, this holds the children that name it, and under which keys."""


class Families:
    def __init__(self, target: Target, jobs: JobTable) -> None:
        self._jobs = jobs
        self._all: OrderedDict[str, Family] = OrderedDict()
        self.periodic: dict[str, Family] = {}
        self._periodic_ids: dict[str, Family] = {}
        self._graphs = {name: _graph(kind) for name, kind in target.kinds.items()}
        for name, kind in target.kinds.items():
            if kind.standing:
                spec = JobSpec(kind.runtime.high if kind.runtime else None, kind=name)
                ticket = Ticket(spec, 0.0, "accepted", 0.0, kind=kind, unanswered=0)
                self._all[name] = self.periodic[name] = Family(name, kind, ticket)

    def get(self, key: str | None) -> Family | None:
        return self._all.get(key or "") or self.periodic.get(key or "")

    def of(self, job: Job) -> Family | None:
        """Returns the family that the job is a member of."""
        return self.get(job.ticket.kin.parent) if job.ticket and job.ticket.kin else None

    def members(self, keys: Iterable[str]) -> list[str]:
        """Returns the jobs that these keys stand for."""
        found: list[str] = []
        for key in keys:
            found += family.members if (family := self.get(key)) else [key]
        return found

    def is_yet_to_be_listed(self, job: Job) -> bool:
        """Many systems list a child only once it is free, or once a sibling leaves it a slot."""
        if not (job.ticket and (kin := job.ticket.kin)) or job.last_truth:
            return False
        family = self.get(kin.parent)
        return kin.unmet > 0 or bool(family and family.listed)

    def begin(self, key: str, kind: Kind, asked: Asked) -> list[Job]:
        """Returns the new family's head and its children."""
        family = self._all[key] = Family(key, kind, Ticket(asked.spec, asked.t, kind=kind))
        if len(self._all) > HORIZON:
            self._all.popitem(last=False)
        if kind.every:
            self.periodic[key] = family
        jobs = [family.head]
        for name, child in self._graphs[asked.kind or ""].tasks.items():
            after, after_any = (
                tuple(child_key(key, each) for each in dict.fromkeys(names))
                for names in (child.after, child.after_any)
            )
            unmet = len(after) + len(after_any)
            kin = Kin(key, name, None, child.retried, after, after_any, unmet, asked.t)
            ticket = Ticket(asked.spec, asked.t, kin=kin, kind=kind)
            jobs.append(self._join(family, child_key(key, name), ticket))
        return jobs

    def adopt(self, job: Job, row: Row, now: float, unseen_at: float) -> Family | None:
        """Makes a tick a job of ours, if it is of one of our periodic jobs."""
        name = row.name or ""
        token = TOKEN.search(name)
        family = self.periodic.get(token[0] if token else name) or self._periodic_ids.get(name)
        if family is None:
            return None
        kin = Kin(family.key, tick=row.tick, freed_at=now)
        ticket = Ticket(family.ticket.spec, now, "accepted", now, kin, family.kind, unanswered=0)
        ticket.cancel_asked = ticket.may_be_cancelled = family.ticket.cancel_asked
        self._join(family, job.key, ticket)
        family.ticked_at, family.ticked_after = now, unseen_at
        family.head.note(now, "harness", f"saw its tick {row.id}")
        return family

    def ask(self, family: Family, asked: Asked) -> None:
        family.ticket.ask(asked)
        for ticket in self._children(family):
            ticket.ask(asked)

    def hear(self, family: Family, asked: Asked, answer: Answered) -> list[Job]:
        """Returns the members that the answer is about."""
        ticket = family.ticket
        # What a cancel with no clear answer removed cannot be cancelled again.
        is_gone = asked.operation == "cancel" and ticket.may_be_cancelled
        ticket.hear(asked, answer)
        if is_gone and answer.outcome == "refused":
            ticket.cancelled_at = min(ticket.cancelled_at, answer.t)
        if answer.job_id is not None:
            family.head.id = answer.job_id
            self._periodic_ids |= {answer.job_id: family} if family.kind.every else {}
        jobs = [self._jobs.get(key) for key in family.members if key in self._jobs.ours]
        for job in (family.head, *jobs):
            job.note(answer.t, "harness", f"{asked.operation} at {asked.node}: {answer.outcome}")
        for each in self._children(family):
            each.hear(asked, answer)
        if family.kind.every and asked.operation == "cancel" and answer.outcome != "refused":
            # Some systems take the ticks along, and some let them finish.
            for tick in filter(None, (job.ticket for job in jobs)):
                tick.cancel_asked = tick.may_be_cancelled = True
        return jobs

    def note_row(self, job: Job) -> None:
        """Children that are yet to be listed wait only while some row of the family is live."""
        if (family := self.get(job.key) or self.of(job)) is None:
            return
        was_listed = bool(family.listed)
        is_live = job.truth is not None and job.truth.state not in FINAL
        (family.listed.add if is_live else family.listed.discard)(job.key)
        if was_listed != bool(family.listed):
            for key in family.under_way:
                if member := self._jobs.ours.get(key):
                    self._jobs.mark_active(member)

    def note_end(self, job: Job, ticket: Ticket, before: str | None) -> list[Job]:
        """Returns the other jobs that its new end, or the loss of its end, bears on."""
        if (family := self.of(job)) is None or (kin := ticket.kin) is None:
            return []
        succeeded = (ticket.end == "succeeded") - (before == "succeeded")
        ended = bool(ticket.end) - bool(before)
        family.succeeded += succeeded
        family.file(job.key, ticket)
        family.ended_at = ticket.ended_at
        affected = list(filter(None, [self._jobs.live.get(family.key)]))
        for key, ties, other, its_kin in self._dependents(family, kin):
            was_bound = other.is_bound
            its_kin.unmet -= succeeded * ("after" in ties) + ended * ("after_any" in ties)
            if was_bound != other.is_bound:
                family.file(key, other)
                its_kin.freed_at = ticket.ended_at
                affected.append(self._jobs.get(key))
        return affected + self._pass_on_failure(family, ticket, kin)

    def _pass_on_failure(self, family: Family, first: Ticket, its_kin: Kin) -> list[Job]:
        """Returns the jobs that must now end, or no longer must, as a failure is taken back."""
        affected, waiting = [], [(first, its_kin)]
        while waiting:
            ticket, kin = waiting.pop()
            has_failed = ticket.end != "succeeded" and bool(ticket.end or kin.failed_before)
            if kin.child is None or has_failed == (kin.child in family.failed):
                continue
            family.failed ^= {kin.child}
            step = 1 if has_failed else -1
            for key, ties, other, next_kin in self._dependents(family, kin):
                if "after" in ties:
                    next_kin.failed_before += step
                    waiting.append((other, next_kin))
                if "fails_with" in ties:
                    next_kin.failed_with += step
                    affected.append(self._jobs.get(key))
        return affected

    def _dependents(self, family: Family, kin: Kin) -> Iterator[tuple[str, set[str], Ticket, Kin]]:
        graph = self._graphs[family.ticket.spec.kind or ""]
        for name, ties in graph.dependents.get(kin.child or "", {}).items():
            ticket = self._jobs.ticket(key := child_key(family.key, name))
            if ticket and ticket.kin:
                yield key, ties, ticket, ticket.kin

    def _join(self, family: Family, key: str, ticket: Ticket) -> Job:
        family.members.append(key)
        family.file(key, ticket)
        return self._jobs.submitted(key, ticket)

    def _children(self, family: Family) -> Iterable[Ticket]:
        """What is asked of a job with children is asked of them all."""
        return filter(None, map(self._jobs.ticket, () if family.kind.every else family.members))


def _graph(kind: Kind) -> _Graph:
    graph = _Graph(kind.tasks, {})
    for name, child in graph.tasks.items():
        for tie in ("after", "after_any", "fails_with"):
            for other in getattr(child, tie):
                graph.dependents.setdefault(other, {}).setdefault(name, set()).add(tie)
    return graph
