"""This check finds a job that a node shows running when it is not."""

from collections.abc import Iterator

from chaos.checks.invariants.base import JobInvariant, authority_says, waits_for_the_backlog
from chaos.checks.symptoms.symptom import Lasts, Symptom
from chaos.history.events import UNKNOWN, JobsPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import Changes

_CHILDREN_DONE = "none of its children is left to run"


class StuckRunning(JobInvariant):
    TIMED = True
    HOLDS_UP_JOBS = True

    def occasions(self, event: JobsPoll, changes: Changes) -> int:
        return sum(row.state == "running" for row in event.rows)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        for node, row in job.views.items():
            if row.state != "running" or not self.state.is_asked(node, "jobs"):
                continue
            if objection := self._objection(job, node):
                reason, said, read_at = objection
                summary = f"{node} shows {job.title} {row.shown}, but {said}"
                seen = min(read_at, self.state.read_at(node, "jobs"))
                # Some systems show a job running while it waits for its next try.
                backoff = job.ticket.backoff if job.ticket and job.state == "running" else 0
                reason, claim = f"running, but {reason}", Lasts(self.watch.grace + backoff)
                symptom = Symptom(node, job.subject, reason, summary, seen, job, claim=claim)
                yield waits_for_the_backlog(symptom, self.state)

    def _objection(self, job: Job, node: str) -> tuple[str, str, float] | None:
        state, ledger = self.state, self.state.ledger
        truth_at = state.authority.read_at(job)
        if job.state not in ("running", UNKNOWN):
            return f"{job.state} at its authority", authority_says(state, job), truth_at
        if node != state.authority.node_of(job):
            return None
        if job.ticket is None:
            family = state.families.get(job.key)
            is_done = family and family.kind.children and not family.under_way
            return (_CHILDREN_DONE, _CHILDREN_DONE, truth_at) if is_done else None
        if state.target.has_ledger and not ledger.is_running(job.key):
            ran = job.ticket.finished_runs or ledger.runs(job.key)
            said = "the ledger says it is over" if ran else "the ledger shows no start"
            return said, said, min(truth_at, ledger.read_at)
        runtime = job.ticket.spec.runtime
        if runtime is None or any(run.beats for run in ledger.runs(job.key)):
            return None
        if (state.now if truth_at == NEVER else truth_at) > job.since + runtime:
            return "its runtime is over", f"its runtime of {runtime:g}s is over", truth_at
        return None
