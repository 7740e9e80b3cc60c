"""Where each job that we submitted went."""

from collections import Counter
from collections.abc import Callable, Iterator

from chaos.history.jobs import Finished
from chaos.history.result import Accounts, Doubt
from chaos.history.state import State
from chaos.history.ticket import Ticket

_AS_ASKED, _EXPLAINED, _IN_FINDINGS, _REFUSED = "as asked", "explained", "in findings", "refused"
_UNFINISHED = "had not ended when we stopped looking"


class Books:
    def __init__(self, is_reported: Callable[[str], bool]) -> None:
        self._is_reported = is_reported
        self._closed: Counter[str] = Counter()
        """The jobs of earlier clusters, and those beyond the horizon."""
        self._withheld: Counter[str] = Counter()

    def withhold(self, why: str) -> None:
        self._withheld[why] += 1

    def close_job(self, state: State, key: str, job: Finished) -> None:
        if job.ticket:
            self._closed[self._entry(state, key, job.ticket, job.state is not None, True)] += 1

    def close_cluster(self, state: State) -> None:
        self._closed.update(self._entries(state))

    def accounts(self, state: State) -> Accounts:
        counts = self._closed + Counter(self._entries(state))
        total = counts.total()
        sums = [counts.pop(name, 0) for name in (_AS_ASKED, _EXPLAINED, _IN_FINDINGS, _REFUSED)]
        as_asked, explained, in_findings, refused = sums
        return Accounts(
            total, as_asked, explained, in_findings, refused, dict(counts), dict(self._withheld)
        )

    def unaccounted(self, state: State) -> Iterator[Doubt]:
        jobs = [
            job
            for job in state.jobs.ours.values()
            if not (state.is_over(job) or state.is_blocked(job) or self._is_reported(job.key))
        ]
        if jobs:
            others = f" and {len(jobs) - 1:,} more" if len(jobs) > 1 else ""
            said = f"{jobs[0].title}{others} {_UNFINISHED}"
            yield Doubt("unaccounted", said, job=jobs[0].title)

    def _entries(self, state: State) -> Iterator[str]:
        for key, past in state.jobs.finished.items():
            if past.ticket:
                yield self._entry(state, key, past.ticket, past.state is not None, True)
        for key, job in state.jobs.ours.items():
            if job.ticket:
                over = state.is_over(job) or state.is_blocked(job)
                yield self._entry(state, key, job.ticket, job.seen_final, over)

    def _entry(self, state: State, key: str, ticket: Ticket, end_shown: bool, over: bool) -> str:
        """One of the four accounts, or else why the job was not judged."""
        if self._is_reported(key):
            return _IN_FINDINGS
        if not over:
            return _UNFINISHED
        if ticket.is_bound and ticket.outcome == "accepted" and ticket.end != "succeeded":
            asked = ticket.spec.fails or ticket.cancel_asked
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
