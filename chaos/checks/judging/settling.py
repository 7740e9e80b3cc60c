"""This module decides when a cluster is clean."""

from collections.abc import Callable, Iterator

from chaos.checks.judging.findings import signature_of
from chaos.checks.judging.judge import Judge
from chaos.checks.symptoms.symptom import Symptom
from chaos.history.events import FINAL
from chaos.history.families import Family
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER, OWN_LIST
from chaos.history.reads import due_reads, is_fresh_answer
from chaos.history.state import State


class Reported:
    """This holds what has been reported and lasts. A settle does not wait for it."""

    def __init__(self, judge: Judge) -> None:
        symptoms = judge.persisting()
        self.nodes = {each.node for each in symptoms if each.blocks == "node"}
        self.jobs = {each.job.key for each in symptoms if each.job and each.blocks == "job"}
        self.endless = _ticks_going_the_same_way(judge) | judge.looping_jobs()
        """New symptoms of these jobs would keep coming."""
        self.jobs |= self.endless
        self.no_leader = any(each.blocks == "leader" for each in symptoms)
        deciders = judge.state.authority.deciders
        self.no_authority = self.nodes.issuperset(deciders) if deciders else self.no_leader
        self.no_fresh_job = self.no_authority or any(each.blocks == "probe" for each in symptoms)


def _ticks_going_the_same_way(judge: Judge) -> set[str]:
    """Returns the ticks with the symptom of a reported one, since more would keep coming."""
    ticks = [
        (job.key, (name, case.symptom.reason), judge.is_decided(name, case))
        for name, case in judge.cases()
        if (job := case.symptom.job) and job.ticket and job.ticket.is_tick
    ]
    reported = {what for _, what, is_decided in ticks if is_decided}
    return {key for key, what, is_decided in ticks if what in reported and not is_decided}


def is_spoiled(judge: Judge, is_known: Callable[[str], bool]) -> bool:
    """Tells whether a finding lasts, other than a known one that holds up no other job."""
    obstacles = set(map(id, judge.obstacles()))
    for name, case in judge.cases():
        if judge.is_decided(name, case):
            symptom, ticket = case.symptom, case.symptom.job and case.symptom.job.ticket
            # If a settle's own fresh job is stuck, no other may have been shown to work.
            is_one_job = ticket and not ticket.spec.probe and symptom.blocks == "job"
            signature = signature_of(name, symptom, judge.state.target)
            if not (is_one_job and id(case) not in obstacles and is_known(signature)):
                return True
    return False


def unread(state: State, since: float, excused: set[str | None]) -> Iterator[str]:
    """Yields the observations that have not answered a read begun after `since`."""
    for node, topic in due_reads(state):
        poll = state.nodes[node].last.get(topic)
        if node not in excused and not is_fresh_answer(poll, since):
            error = f": {poll.error}" if poll and poll.error else ""
            yield f"no answer for the {topic} of {node}{error}"
    if state.target.ledger and state.ledger.read_at < since:
        yield "the ledger has not been read"
    if not (state.target.lists_jobs or state.authority.listed_at >= since):
        poll = state.sources[OWN_LIST].last.get("jobs")
        yield "the status of a job has not been read" + (f": {poll.error}" if poll else "")


def fresh_probes(state: State, since: float) -> Iterator[Job]:
    """Yields the probes submitted after `since` that are still under way."""
    for job in state.jobs.ours.values():
        ticket = job.ticket
        if ticket and ticket.spec.probe and ticket.asked_at >= since and not state.is_over(job):
            yield job


def backlog(state: State, since: float) -> Iterator[Job]:
    """Yields our jobs from before that time that have yet to start."""
    for job in state.jobs.ours.values():
        waits = job.state in ("pending", "absent") and not (
            state.is_over(job) or state.is_blocked(job)
        )
        if waits and job.ticket and job.ticket.asked_at <= since:
            yield job


def unsettled(judge: Judge, since: float) -> Iterator[str]:
    """Yields what a settle that began at `since` is still waiting for."""
    state, reported = judge.state, Reported(judge)
    yield from (f"{node} is still starting" for node in state.calm.starting)
    yield from (f"the service {name} is down" for name in state.hazards.services_down)
    if state.calm.backing_off:
        yield "connections are still in TCP's backoff"
    elif not state.calm.holds and not state.calm.starting:
        yield "a fault or a dead node that the target does not tolerate"
    yield from unread(state, max(since, state.undisturbed_since), reported.nodes)
    for node, topic in due_reads(state):
        poll = state.nodes[node].last.get(topic)
        if node in reported.nodes and not (poll and poll.start >= since):
            yield f"{node} has not been tried again, and may have recovered"
    if state.authority.is_vacant and not reported.no_authority:
        yield "there is not exactly one leader"
    probe_is_stuck = any(job.key in reported.jobs for job in fresh_probes(state, since))
    if state.fresh_success < since and not (reported.no_fresh_job or probe_is_stuck):
        yield "no fresh job has succeeded"
    yield from under_way(judge)
    yield from undecided(judge)
    for family in state.families.periodic.values():
        is_held_up = not family.kind.overlap and not reported.jobs.isdisjoint(family.members)
        if family.is_ticking and not is_held_up and _is_awaited(state, family.head, reported):
            if not has_fired_since_the_faults(state, family):
                yield f"the periodic {family.head.title} has yet to fire"
            elif not family.kind.standing:
                yield f"the periodic {family.head.title} has yet to be cancelled"


def has_fired_since_the_faults(state: State, family: Family) -> bool:
    is_steady = state.calm.steady and state.undisturbed_since == state.calm.since
    fired_at = family.ticked_at if is_steady else family.ticked_after
    return state.is_calm_with_every_service and fired_at >= state.undisturbed_since


def under_way(judge: Judge) -> Iterator[str]:
    state, reported = judge.state, Reported(judge)
    for job in state.jobs.ours.values():
        if not state.is_blocked(job) and _is_awaited(state, job, reported):
            yield from unfinished(state, job)
    for key, _ in state.repeating():
        if key not in reported.jobs:
            yield f"another run of {key} is still under way"


def undecided(judge: Judge) -> Iterator[str]:
    yield from (symptom.summary for symptom in open_symptoms(judge))
    yield from judge.suspicions()


def open_symptoms(judge: Judge) -> Iterator[Symptom]:
    """Yields the symptoms that are neither reported nor seen to have ended, and still can be."""
    reported = Reported(judge)
    all_in_sight = not (judge.state.calm.felt or reported.nodes or reported.no_leader)
    for name, case in judge.cases():
        if case.symptom.job and case.symptom.job.key in reported.endless:
            continue
        if not judge.is_decided(name, case) and (case.known or all_in_sight):
            yield case.symptom


def unfinished(state: State, job: Job) -> Iterator[str]:
    if not state.is_over(job):
        yield f"{job.title} is {job.state}"
        return
    for node, row in job.views.items():
        if row.state not in FINAL and state.read_at(node, "jobs") > NEVER:
            yield f"{node} still shows {job.title} {row.shown}"


def _is_awaited(state: State, job: Job, reported: Reported) -> bool:
    if job.key in reported.jobs:
        return False
    if job.owner:
        return job.owner not in reported.nodes and state.should_answer(job.owner)
    return not reported.no_authority
