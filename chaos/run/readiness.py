"""This module leads from started nodes to a cluster that has shown that it works."""

from collections.abc import Callable, Iterator

from chaos.checks.judging.settling import unfinished, unread
from chaos.history.events import UNKNOWN, Answered, Ready
from chaos.history.state import State
from chaos.run.recorder import Recorder
from chaos.run.settle import Prober, quiet_point
from chaos.run.speed import prove_speed
from chaos.run.stage import Stage
from chaos.spec.dump import in_words
from chaos.spec.units import show_seconds

_LOOK_EVERY = 0.2
_HOPELESS_AFTER = 5.0
"""A mapping that does not fit will not come to fit, so it gets less time than a slow start."""


class NotReady(Exception):
    pass


def get_ready(stage: Stage) -> None:
    """Raises NotReady, saying what is missing."""
    recorder, target = stage.recorder, stage.cluster.target
    waiter, since = _Waiter(stage), recorder.now()
    waiter.until(_silent, stage.polling.hurry)
    if target.ready:
        deadline = recorder.now() + target.ready.timeout.high * recorder.clock.speed
        while not stage.conditions.wait(target.ready, stage.began, _LOOK_EVERY):
            require_nodes(recorder)
            if recorder.now() > deadline:
                require_nodes(recorder, giving_up=True)
                raise NotReady(
                    f"its condition for being ready was not met: {in_words(target.ready)}"
                )
    prober = Prober(stage, since)
    waiter.until(lambda state: _no_job_yet(state, since), prober.tend)
    if recorder.clock.speed > 1:
        prove_speed(stage)
    quiet_point(stage)
    require_nodes(recorder)
    stage.conditions.count_from_now()
    recorder.record(Ready())


def _silent(state: State) -> Iterator[str]:
    yield from (f"{name} has not started" for name, node in state.nodes.items() if not node.up)
    yield from unread(state, 0, set())
    for group, election in state.authority.elections.items():
        if election.candidates and not election.leader:
            among = f" among {group}" if len(state.authority.elections) > 1 else ""
            yield f"there is not exactly one leader{among}"


def _no_job_yet(state: State, since: float) -> Iterator[str]:
    yield from _silent(state)
    if state.fresh_success < since:
        job, answer = next(reversed(state.jobs.ours.values()), None), state.last_submit
        if answer and answer.outcome != "accepted":
            yield f"no job was accepted: {_said(answer)}"
        elif job:
            shown = job.truth.shown if job.truth else "not listed"
            yield f"no job has succeeded: {job.title} is {shown}"
            yield from unread(state, state.now - _HOPELESS_AFTER, set())
        else:
            yield "no job has succeeded"
    elif state.target.has_ledger and not state.ledger.written:
        # With an empty ledger, a double run would go unseen.
        yield "a job has succeeded, but the ledger shows no run of it"
    else:
        for job in state.jobs.ours.values():
            if job.state == "succeeded":
                yield from unfinished(state, job)


def _said(answer: Answered) -> str:
    return answer.error or answer.outcome


class _Waiter:
    """The waiter counts true time, since a cluster starts no sooner at speed."""

    def __init__(self, stage: Stage) -> None:
        self._recorder = stage.recorder
        self._timeout = stage.cluster.target.start_timeout

    def until(self, missing: Callable[[State], Iterator[str]], nudge: Callable[[], None]) -> None:
        recorder = self._recorder
        began = fitted_at = recorder.clock.true.now()
        while not recorder.wait(lambda state: not any(missing(state)), _LOOK_EVERY):
            require_nodes(recorder)
            with recorder.locked() as state:
                misfit, reasons = next(_misfits(state), ""), list(missing(state))
            now = recorder.clock.true.now()
            fitted_at = fitted_at if misfit else now
            if now - fitted_at > _HOPELESS_AFTER:
                raise NotReady(f"{misfit}; `schedchaos probe` shows the answers")
            if reasons and now - began > self._timeout:
                require_nodes(recorder, giving_up=True)
                raise NotReady(f"after {show_seconds(self._timeout)}, {'; '.join(reasons[:3])}")
            nudge()


def require_nodes(recorder: Recorder, *, giving_up: bool = False) -> None:
    with recorder.locked() as state:
        for name, node in state.nodes.items():
            # Until its database is up, say, a supervised node may well keep exiting.
            if node.life and not node.up and (giving_up or not state.target.nodes[name].supervised):
                lines = recorder.logs.last_lines(name) or ["(it logged nothing)"]
                said = "".join(f"\n  | {line[:300]}" for line in lines)
                raise NotReady(f"{name} exited with status {node.status}:{said}")


def _misfits(state: State) -> Iterator[str]:
    for name, node in state.sources.items():
        for topic, poll in node.last.items():
            if poll.outcome == "unreadable":
                what = f"the {topic} of {name}" if name in state.nodes else "the status of a job"
                yield f"{what} cannot be read: {poll.error}"
    for job in state.jobs.ours.values():
        if job.truth and job.state == UNKNOWN:
            yield f"{job.title} is in the raw state '{job.truth.raw}'"
