"""When a cluster is clean."""

from collections.abc import Iterator

from chaos.checks.judge import Judge
from chaos.history.events import FINAL
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.reads import due_reads
from chaos.history.state import State


def unread(state: State, since: float, excused: set[str | None]) -> Iterator[str]:
    """The observations that have not answered a read begun after `since`."""
    for node, topic in due_reads(state):
        poll = state.nodes[node].last.get(topic)
        if node not in excused and not (poll and poll.answered and poll.start >= since):
            error = f": {poll.error}" if poll and poll.error else ""
            yield f"no answer for the {topic} of {node}{error}"
    if state.target.ledger and state.ledger.read_at < since:
        yield "the ledger has not been read"


def lacks_leader(state: State) -> bool:
    return state.leader is None and not state.target.observe.owners


def needs_probe(state: State, since: float) -> bool:
    """Whether no job submitted after `since` has succeeded or been reported."""
    return state.fresh_success < since and not any(
        job.reported for job in fresh_probes(state, since)
    )


def fresh_probes(state: State, since: float) -> Iterator[Job]:
    for job in state.jobs.ours.values():
        if job.ticket and job.ticket.probe and job.ticket.asked_at >= since:
            yield job


def unsettled(judge: Judge, since: float) -> Iterator[str]:
    """What a settle that began at `since` is still waiting for."""
    state = judge.state
    if not state.calm:
        yield "a fault or a dead node that the target does not tolerate"
    silent = {symptom.node for symptom in judge.persisting("unresponsive")}
    yield from unread(state, max(since, state.calm_since), silent)
    stopped = any(symptom.job is None for symptom in judge.persisting("progress"))
    if not stopped and not (state.leader and state.leader in silent):
        if lacks_leader(state):
            yield "there is not exactly one leader"
        jammed = any(judge.persisting("progress"))
        if needs_probe(state, since) and not jammed:
            yield "no fresh job has succeeded"
        for job in state.jobs.ours.values():
            queued = jammed and job.state in ("pending", "held")
            if not (job.reported or queued or _is_finished(state, job)):
                yield f"{job.title} is {job.state}"
    yield from judge.undecided()


def _is_finished(state: State, job: Job) -> bool:
    if job.owner and not state.should_answer(job.owner):
        return True
    return state.is_over(job) and all(
        row.state in FINAL or state.read_at(node, "jobs") == NEVER
        for node, row in job.views.items()
    )
