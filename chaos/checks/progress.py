"""Once calm, there is a leader and jobs get done."""

from collections.abc import Iterable, Iterator
from typing import Any

from chaos.checks.base import Invariant, Symptom
from chaos.history.events import Answered, JobsPoll, LeaderPoll
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import State


class Progress(Invariant):
    NAME = "progress"
    EVENTS = (JobsPoll, LeaderPoll, Answered)

    def __init__(self, settings: Any, state: State) -> None:
        super().__init__(settings, state)
        self._moved_at = NEVER
        self._refusal = ""

    def see(self, event: JobsPoll | LeaderPoll | Answered) -> Iterable[Symptom]:
        state = self.state
        if isinstance(event, LeaderPoll):
            self.watch.update("leader", self._leaderless())
        elif isinstance(event, JobsPoll):
            self.watch.update("jobs", self._standstill())
        elif state.answered and state.answered.operation == "submit":
            self.examined += 1
            self._refusal = "" if event.outcome == "accepted" else event.error or event.outcome
        return self.watch.ripe()

    def undecided(self) -> Iterator[str]:
        # A settle waits for a leader and for jobs by itself.
        return iter(())

    def _leaderless(self) -> Iterator[Symptom]:
        state = self.state
        awake = [state.nodes[name] for name in state.target.candidates if state.awake(name)]
        polls = [poll for node in awake if (poll := node.last.get("leader"))]
        if state.leader or not polls or any(poll.outcome == "unreadable" for poll in polls):
            return
        reason = "more than one leader" if any(node.claims for node in awake) else "no leader"
        seen = min(poll.start for poll in polls)
        yield Symptom(None, "the cluster", reason, f"the cluster has {reason}", seen)

    def _standstill(self) -> Iterator[Symptom]:
        state = self.state
        # A queue that is being worked off, or slots taken by long jobs, are no standstill.
        self._moved_at = max(self._moved_at, state.last_success, min(state.busy_until(), state.now))
        ours = [job for job in state.jobs.ours.values() if not job.reported or self._mine(job)]
        if job := next(filter(_is_waiting, ours), None):
            summary = f"{job.title} stays {job.state}, and no job has finished"
            since = max(self._moved_at, job.since)
            node, seen = state.authority(job), state.truth_at(job)
            reason = f"a job stays {job.state}"
            yield Symptom(node, job.subject, reason, summary, seen, job, since=since)
            return
        settling = state.settling_since
        if settling is None or state.fresh_success >= max(settling, state.calm_since):
            return
        # A probe that is lost, or stuck in some other way, is another check's to report.
        if any(
            (ticket := job.ticket)
            and ticket.probe
            and ticket.asked_at >= settling
            and (job.truth or ticket.outcome == "accepted")
            for job in state.jobs.ours.values()
        ):
            return
        reason = "a fresh job is not accepted" if self._refusal else "a fresh job does not succeed"
        summary = f"{reason}: {self._refusal}" if self._refusal else reason
        owners = state.target.observe.owners
        deciders = state.target.members(owners) if owners else [state.leader]
        seen = max(state.read_at(name, "jobs") if name else NEVER for name in deciders)
        since = max(settling, state.last_success, state.leader_since)
        yield Symptom(state.leader, "a fresh job", reason, summary, seen, since=since)

    def _mine(self, job: Job) -> bool:
        return any(symptom.job is job for symptom in self.watch.symptoms())


def _is_waiting(job: Job) -> bool:
    ticket = job.ticket
    if job.state == "held" and ticket:
        return not ticket.hold_asked or ticket.release_asked
    return job.state == "pending"
