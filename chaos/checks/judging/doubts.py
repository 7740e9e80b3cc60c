"""A doubt is a reason why a run that found nothing still proves nothing."""

from collections import Counter, deque
from collections.abc import Iterator

from chaos.checks.tallies.coverage import fault_label
from chaos.history import events as e
from chaos.history.result import Doubt
from chaos.history.state import Changes

LONG_STALL = 3.0
_MOST = 50
_REFUSALS = 3
"""Fewer refusals than this may all have met a fault."""


class Doubts:
    """This holds every doubt of a run, and raises those that the events themselves call for."""

    def __init__(self) -> None:
        self._doubts: dict[str, Doubt] = {}
        self._now, self._speed = 0.0, 1
        self._faults: dict[int, e.FaultBegan] = {}
        self._unproven: set[int] = set()
        self._any_effective = self._any_idle = False
        self._work_offered = self._work_accepted = False
        self._kinds_accepted: set[str] = set()
        self._refusals: Counter[str] = Counter()
        self._round: int | None = None
        self._round_had_effect = False
        self.raised = 0
        """So many doubts were raised, repeats included."""
        self.latest: deque[tuple[float, Doubt]] = deque(maxlen=_MOST)
        """These are the last doubts, repeats included, each with the time at which it was raised.
        """
        self.ended = self.ended_early = False

    def add(self, doubt: Doubt) -> None:
        self.raised += 1
        self.latest.append((self._now, doubt))
        # A flood of one kind must not hide another, since the exit status can depend on the kind.
        if len(self._doubts) < _MOST or all(each.kind != doubt.kind for each in self):
            doubt.at = doubt.at or self._now
            self._doubts.setdefault(doubt.message, doubt)

    def __iter__(self) -> Iterator[Doubt]:
        return iter(sorted(self._doubts.values(), key=lambda doubt: doubt.at))

    def see(self, event: e.Event, changes: Changes) -> None:
        self._now = event.t
        match event:
            case e.JobsPoll():
                self._unmapped("job", event, [r.raw for r in event.rows if r.state == e.UNKNOWN])
            case e.WorkersPoll():
                workers = event.workers or []
                self._unmapped("worker", event, [w.raw for w in workers if w.state == e.UNKNOWN])
            case e.Poll():
                pass
            case e.Answered() if changes.answered and changes.answered.operation == "submit":
                self._work_offered |= not changes.answered.probe
                self._work_accepted |= not changes.answered.probe and event.outcome == "accepted"
                self._note_kind(changes.answered.kind, event)
            case e.Withheld():
                self._work_offered = True
            case e.Doubted():
                self.add(Doubt(event.kind, event.message, 0, event.node, event.job, event.step))
            case e.Began():
                self._speed = event.speed
            case e.Stalled() if event.seconds >= LONG_STALL * self._speed:
                said = f"{event.why} for {event.seconds:.1f}s, up to {event.t:.1f}s"
                self.add(Doubt("overload", said))
            case e.FaultBegan():
                self._faults[event.id] = event
                self._unproven.add(event.id)
            case e.FaultProven():
                self._proven(event)
            case e.FaultEnded() if not event.undone:
                self._about_fault(event.id, f"could not be undone: {event.why}")
            case e.FaultSkipped() if not event.optional:
                self.add(Doubt("fault", f"{event.kind} hit nothing: {event.why}", step=event.kind))
            case e.RoundBegan():
                self._close_round()
                self._round, self._round_had_effect = event.number, event.probing
            case e.Ended():
                self._end(early=event.early)

    def _note_kind(self, kind: str | None, answer: e.Answered) -> None:
        if kind and answer.outcome == "accepted":
            self._kinds_accepted.add(kind)
        elif kind and answer.outcome == "refused":
            self._refusals[kind] += 1 if self._faults else _REFUSALS

    def _proven(self, event: e.FaultProven) -> None:
        self._unproven.discard(event.id)
        self._any_effective |= event.effective
        self._any_idle |= event.idle
        self._round_had_effect |= event.effective or event.idle
        if event.why and not event.effective:
            self._about_fault(event.id, f"did not take effect: {event.why}")

    def _end(self, *, early: bool) -> None:
        self.ended, self.ended_early = True, early
        if early:
            if not self._doubts:
                self.add(Doubt("stopped", "the run was stopped before its end"))
            return
        for fault in sorted(self._unproven):
            self._about_fault(fault, "was never shown to take effect")
        self._close_round()
        if self._any_idle and not self._any_effective:
            self.add(Doubt("fault", "every fault was idle: no traffic met it on its links"))
        if self._work_offered and not self._work_accepted:
            self.add(Doubt("unexercised", "the workload got no job accepted"))
        for kind, count in self._refusals.items():
            if count >= _REFUSALS and kind not in self._kinds_accepted:
                self.add(Doubt("unexercised", f"every job of the kind {kind} was refused"))

    def _about_fault(self, number: int, said: str) -> None:
        fault = self._faults[number]
        label = fault_label(fault.kind, fault.step)
        message, node = f"{label} of {', '.join(fault.nodes)} {said}", next(iter(fault.nodes), None)
        self.add(Doubt("fault", message, fault.t, node, step=label))

    def _close_round(self) -> None:
        if self._round is not None and not self._round_had_effect:
            self.add(Doubt("fault", f"no fault took effect in round {self._round}"))

    def _unmapped(self, noun: str, poll: e.Poll, raw_states: list[str]) -> None:
        for raw in raw_states:
            said = f"the raw {noun} state '{raw}' is not in the target's `states`"
            self.add(Doubt("unread", said, node=poll.node))
