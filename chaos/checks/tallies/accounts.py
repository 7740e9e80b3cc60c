"""The accounts say where each job that we submitted went."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from chaos.history.jobs import Finished
from chaos.history.result import Accounts, Deliveries, Doubt
from chaos.history.state import State
from chaos.history.ticket import Ticket

_AS_ASKED, _EXPLAINED, _IN_FINDINGS, _REFUSED = "as asked", "explained", "in findings", "refused"
_UNFINISHED = "had not ended when we stopped looking"


class _Entry(NamedTuple):
    """An entry is all that is counted of one job."""

    account: str
    never_finished: bool
    finished_twice: bool
    wrong_end: bool


class Books:
    def __init__(self, ruling_on: Callable[[str], str | None], promise: str | None) -> None:
        """`ruling_on` says whether a job is the subject of a `finding`, or of a `doubt`."""
        self._ruling_on, self._promise = ruling_on, promise
        self._closed: Counter[_Entry] = Counter()
        """This counts the jobs of earlier clusters, and those beyond the horizon."""
        self._withheld: Counter[str] = Counter()

    def withhold(self, why: str) -> None:
        self._withheld[why] += 1

    def close_job(self, state: State, key: str, job: Finished) -> None:
        if job.ticket:
            self._closed[self._entry(state, key, job.ticket, job.state is not None, True)] += 1

    def close_cluster(self, state: State) -> None:
        self._closed.update(self._entries(state))

    def totals(self, state: State) -> tuple[Accounts, Deliveries]:
        counts, deliveries, twice, wrong = Counter[str](), Deliveries(self._promise), 0, 0
        for entry, count in (self._closed + Counter(self._entries(state))).items():
            counts[entry.account] += count
            deliveries.never_finished += count * entry.never_finished
            wrong += count * entry.wrong_end
            twice += count * entry.finished_twice
        deliveries.finished_twice = twice if twice or state.ledger.shows_ends else None
        is_shown = state.target.lists_jobs or state.target.observe.job
        deliveries.wrong_end = wrong if is_shown else None
        total = counts.total()
        sums = [counts.pop(name, 0) for name in (_AS_ASKED, _EXPLAINED, _IN_FINDINGS, _REFUSED)]
        as_asked, explained, in_findings, refused = sums
        accounts = Accounts(
            total, as_asked, explained, in_findings, refused, dict(counts), dict(self._withheld)
        )
        return accounts, deliveries

    def unaccounted(self, state: State) -> Iterator[Doubt]:
        jobs = [
            job
            for job in state.jobs.ours.values()
            if not (state.is_over(job) or state.is_blocked(job) or self._ruling_on(job.key))
        ]
        if jobs:
            others = f" and {len(jobs) - 1:,} more" if len(jobs) > 1 else ""
            said = f"{jobs[0].title}{others} {_UNFINISHED}"
            yield Doubt("unaccounted", said, job=jobs[0].title)

    def _entries(self, state: State) -> Iterator[_Entry]:
        for key, past in state.jobs.finished.items():
            if past.ticket:
                yield self._entry(state, key, past.ticket, past.state is not None, True)
        for key, job in state.jobs.ours.items():
            if job.ticket:
                over = state.is_over(job) or state.is_blocked(job)
                yield self._entry(state, key, job.ticket, job.seen_final, over)

    def _entry(self, state: State, key: str, ticket: Ticket, end_shown: bool, over: bool) -> _Entry:
        ruling = self._ruling_on(key)
        # A job with no end is given up only once a check has said that it is lost or stuck.
        is_given_up = ticket.is_owed_success and bool(ticket.end or ruling)
        if ticket.end == "succeeded":
            has_been_read = state.ledger.shows_ends and state.ledger.read_at > ticket.ended_at
            never_finished = is_given_up and has_been_read and not ticket.finished_runs
            wrong_end = never_finished or ticket.spec.fails
        else:
            never_finished = is_given_up and not ticket.completions
            wrong_end = is_given_up and not never_finished
        twice = ticket.completions > 1 and not ticket.spec.fails
        if ruling:
            account = _IN_FINDINGS if ruling == "finding" else "is the subject of a doubt"
        elif twice and ticket.end == "succeeded":
            account = _EXPLAINED
        else:
            account = self._account(state, ticket, end_shown, over)
        return _Entry(account, never_finished, twice, wrong_end)

    def _account(self, state: State, ticket: Ticket, end_shown: bool, over: bool) -> str:
        """Returns the account of a job that no check objects to, or why it was not judged."""
        if not over:
            return _UNFINISHED
        if ticket.is_bound and ticket.outcome == "accepted" and ticket.end != "succeeded":
            asked = ticket.spec.fails or ticket.cancel_asked or (ticket.must_end and ticket.end)
            return _AS_ASKED if asked else "depended on a job that did not succeed"
        if ticket.end is None:
            return _REFUSED if ticket.outcome == "refused" else "got no clear answer to the submit"
        if not (end_shown or ticket.may_be_cancelled or ticket.finished_runs):
            return "left the list unseen, with no ledger to ask"
        if ticket.end == "cancelled" and ticket.cancel_asked and ticket.finished_runs:
            return "ran to the end despite a cancel, which had too little calm time"
        if ticket.outcome == "refused":
            return "got through though the submit was refused"
        if ticket.ended_as_asked and not state.failed_unrun(ticket):
            return _AS_ASKED
        if state.is_touched(ticket) and ticket.end != "succeeded":
            unplaced = state.target.ledger and not ticket.workers and not ticket.operated_on
            return f"ended {ticket.end} amid faults, with no run" if unplaced else _EXPLAINED
        return f"ended {ticket.end}, which no check ruled on"
