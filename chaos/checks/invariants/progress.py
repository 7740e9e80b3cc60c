"""This check makes sure that a calm cluster has a leader and gets jobs done."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.base import Invariant
from chaos.checks.invariants.waiting import Queue
from chaos.checks.symptoms.symptom import Reading, Symptom
from chaos.history.election import Election
from chaos.history.events import Answered, JobsPoll, LeaderPoll, SettleBegan
from chaos.history.nodes import NEVER
from chaos.history.state import Changes, State
from chaos.spec.checks import Checks


class Progress(Invariant):
    EVENTS = (JobsPoll, LeaderPoll, Answered, SettleBegan)

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._queue = Queue(self, dependent=False)
        self._refusal = ""
        self._settle_began: float | None = None
        self._probed_at = NEVER
        """A probe's submit was last answered then. One that we never sent shows nothing."""

    def see(
        self, event: JobsPoll | LeaderPoll | Answered | SettleBegan, changes: Changes
    ) -> Iterator[Reading]:
        if isinstance(event, SettleBegan):
            self._settle_began = event.t
        elif isinstance(event, LeaderPoll):
            for group, election in self.state.authority.elections.items():
                yield self._leaderless(group, election)
        elif isinstance(event, JobsPoll):
            yield from self._queue.see(changes)
            yield Reading("probe", list(self._no_fresh_success()))
        elif changes.answered and changes.answered.operation == "submit":
            self.examined += 1
            self._probed_at = event.t if changes.answered.probe else self._probed_at
            self._refusal = "" if event.outcome == "accepted" else event.error or event.outcome

    def _leaderless(self, group: str, election: Election) -> Reading:
        state, key = self.state, ("leader", group)
        if election.leader:
            return Reading(key)
        awake = [node for name, node in election.candidates.items() if state.awake(name)]
        polls = [poll for node in awake if (poll := node.last.get("leader"))]
        if not polls or any(poll.outcome == "unreadable" for poll in polls):
            return Reading(key, known=False)
        reason = "more than one leader" if election.claimants else "no leader"
        if len(state.authority.elections) > 1:
            reason += f" among {group}"
        seen, summary = min(poll.start for poll in polls), f"the cluster has {reason}"
        symptom = Symptom(None, "the cluster", reason, summary, seen, blocks="leader")
        return Reading(key, [symptom])

    def _no_fresh_success(self) -> Iterator[Symptom]:
        state, began = self.state, self._settle_began
        if began is None or state.fresh_success >= began or self._probed_at < began:
            return
        deciders = state.authority.deciders
        seen = max((state.read_at(node, "jobs") for node in deciders), default=NEVER)
        for job in state.jobs.ours.values():
            ticket = job.ticket
            if not (ticket and ticket.spec.probe and ticket.asked_at >= began) or ticket.end:
                continue
            if job.truth or ticket.outcome == "accepted":
                return  # If it is lost or stuck, that is the finding.
            if ticket.outcome is None:
                # It may be waiting out a rate limit. If the call fails, this time counts too.
                seen = min(seen, ticket.asked_at)
        reason = "a fresh job is not accepted" if self._refusal else "a fresh job does not succeed"
        summary = f"{reason}: {self._refusal}" if self._refusal else reason
        node, since = state.authority.last_leader, max(began, state.last_success)
        yield Symptom(node, "a fresh job", reason, summary, seen, since=since, blocks="probe")
