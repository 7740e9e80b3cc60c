"""A node shows a job running when it is not."""

from collections.abc import Iterator

from chaos.checks.base import JobInvariant, Symptom, authority_says
from chaos.history.events import UNKNOWN, JobsPoll
from chaos.history.jobs import Job


class StuckRunning(JobInvariant):
    NAME = "stuck-running"
    TIMED = True

    def occasions(self, poll: JobsPoll) -> int:
        return sum(row.state == "running" for row in poll.rows)

    def symptoms(self, job: Job) -> Iterator[Symptom]:
        for node, row in job.views.items():
            if row.state == "running" and (objection := self._objection(job, node)):
                reason, said, read_at = objection
                summary = f"{node} shows {job.title} {row.shown}, but {said}"
                seen = min(read_at, self.state.read_at(node, "jobs"))
                yield Symptom(node, job.subject, f"running, but {reason}", summary, seen, job)

    def _objection(self, job: Job, node: str) -> tuple[str, str, float] | None:
        state = self.state
        truth_at = state.truth_at(job)
        if job.state not in ("running", UNKNOWN):
            return f"{job.state} at its authority", authority_says(state, job), truth_at
        if job.ticket is None or node != state.authority(job):
            return None
        if state.target.has_ledger and not state.ledger.is_running(job.key):
            ran = job.ticket.ran or job.key in state.ledger.executions
            said = "the ledger says it is over" if ran else "the ledger shows no start"
            return said, said, min(truth_at, state.ledger.read_at)
        if state.ledger.beats(job.key):
            return None
        runtime = job.ticket.runtime
        if runtime is not None and truth_at > job.since + runtime:
            return "its runtime is over", f"its runtime of {runtime:g}s is over", truth_at
        return None
