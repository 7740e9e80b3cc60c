"""This module tells whether a `wait` is met. A read that began before `since` meets nothing."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from chaos.history.election import Election
from chaos.history.events import FINAL
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER, OWN_LIST
from chaos.history.reads import entries_for, is_fresh_answer
from chaos.history.state import State
from chaos.spec.steps import Wait


def has_one_leader(election: Election, state: State, since: float) -> bool:
    """The other nodes must have been read too, since any may claim the lead by now."""
    asked = being_asked(state, election.candidates, "leader")
    return bool(election.leader) and all(tried_at(state, x, "leader") >= since for x in asked)


def has_no_tick(state: State, ahead: float) -> bool:
    """Half of a period is enough, since more than that may never come."""
    return not any(
        family.under_way
        or state.now - family.ticked_at > max(family.every - ahead, family.every / 2)
        for family in state.families.periodic.values()
        if family.is_ticking
    )


def being_asked(state: State, nodes: Iterable[str], topic: str) -> list[str]:
    return [x for x in nodes if x == OWN_LIST or (state.awake(x) and entries_for(state, x, topic))]


def tried_at(state: State, node: str, topic: str) -> float:
    """Returns when the last read that has ended began, whether or not it got an answer."""
    poll = state.sources[node].last.get(topic)
    return poll.start if poll else NEVER


def _is_fresh(read_at: float, since: float) -> bool:
    return read_at > NEVER and read_at >= since


def ends_stand(state: State, since: float, owner: str | None = None) -> bool:
    """An end outlasts its row, but only a new read shows that it has not been taken back."""
    if not state.target.observe.owners:
        return state.authority.listed_at >= since
    owners = [owner] if owner else state.authority.deciders
    return any(state.read_at(node, "jobs") >= since for node in owners)


def workers_match(wait: Wait, state: State, nodes: list[str], since: float = NEVER) -> bool:
    known = [each.worker for each in state.roster().listed if _is_fresh(each.read_at, since)]
    workers = [each for each in known if not wait.nodes or each.name in nodes]
    count = sum(x.state == wait.worker and wait.raw in (None, x.raw or x.state) for x in workers)
    return count >= wanted(wait, nodes if wait.nodes else [])


def views_differ(wait: Wait, state: State, nodes: list[str], since: float) -> bool:
    read = [node for node in nodes if is_fresh_answer(state.nodes[node].last.get("jobs"), since)]
    jobs = (x for x in state.jobs.ours.values() if _is_fresh(state.authority.read_at(x), since))
    return any(
        node in read and (view, truth) == (wait.view, wait.state)
        for node, view, truth in disagreements(state, jobs)
    )


def disagreements(state: State, jobs: Iterable[Job]) -> Iterator[tuple[str, str, str]]:
    """Yields a node, the state in which it last showed a job, and the authority's state."""
    for job in jobs:
        for node, row in job.views.items():
            if job.truth and row.state != job.state and state.awake(node):
                yield node, row.state, job.state


def named_jobs_match(wait: Wait, state: State, keys: list[str], since: float) -> bool:
    """A periodic job stands for any one of its ticks, and a job with children for them all."""
    members = state.families.members(keys)
    named = () if any(key in state.families.periodic for key in keys) else members
    return sum(job_matches(wait, state, key, since) for key in members) >= wanted(wait, named)


def count_jobs(wait: Wait, state: State, since: float = NEVER) -> int:
    """Counts among all jobs. Those of ours that have ended count for good."""
    jobs = state.jobs
    counts_ends = wait.state in FINAL and wait.retries is None and wait.raw is None
    keys = jobs.live.keys() - jobs.ours.keys() if counts_ends else jobs.live
    live = sum(job_matches(wait, state, key, since) for key in keys if not state.families.get(key))
    ended = count_ended(wait, state.finished, jobs.retired_as) if ends_stand(state, since) else 0
    return live + ended


def count_ended(
    wait: Wait, finished: Counter[str], retired_as: Counter[tuple[str | None, str]]
) -> int:
    if wait.retries is not None:
        return 0
    if wait.raw is None:
        return finished[wait.state or ""]
    return sum(
        count
        for (end, raw), count in retired_as.items()
        if end and wait.raw == (raw or end) and wait.state in (None, end)
    )


def wanted(wait: Wait, named: Collection[str] = ()) -> int:
    """Returns the wait's count, or else the number of jobs that it names, or else one."""
    return wait.at_least.low if wait.at_least else len(named) or 1


def job_matches(wait: Wait, state: State, key: str, since: float = NEVER) -> bool:
    job = state.jobs.live.get(key)
    is_read = job is not None and _is_fresh(state.authority.read_at(job), since)
    has_ended = job is None or bool(job.ticket and job.ticket.end)
    record = job or state.jobs.finished.get(key)
    if not (is_read or (has_ended and ends_stand(state, since, record.owner if record else None))):
        return False
    row = job.truth if job else state.jobs.last_row(key)
    if row is None:
        ticket = state.jobs.ticket(key)
        if ticket is None or ticket.end is None or wait.raw is not None:
            return False
        # A forgotten job may have ended in either way before our cancel reached it.
        ends = ("cancelled", "failed" if ticket.spec.fails else "succeeded")
        unseen = state.target.forgets and ticket.cancel_asked and wait.state in ends
        # Its retries went with its row.
        retried = not wait.retries or state.target.forgets
        return (unseen or wait.state == ticket.end) and retried
    is_so = wait.state in (None, row.state) and wait.raw in (None, row.raw or row.state)
    return is_so and (row.retries or 0) >= (wait.retries or 0)
