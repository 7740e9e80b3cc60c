"""Reasons why a run that found nothing still proves nothing."""

from chaos.checks.coverage import fault_label
from chaos.history import events as e
from chaos.history.reads import due_reads
from chaos.history.state import State

LONG_STALL = 3.0
_MOST = 50


class Doubts:
    def __init__(self) -> None:
        self._messages: dict[str, None] = {}
        self._faults: dict[int, str] = {}
        self._unproven: set[int] = set()
        self._ended = self._early = False
        self._accepted = False
        self._workload_asked = False
        self._round: int | None = None
        self._round_had_effect = False

    def add(self, message: str) -> None:
        if len(self._messages) < _MOST:
            self._messages[message] = None

    def see(self, event: e.Event, state: State) -> None:
        match event:
            case e.JobsPoll():
                self._unmapped("job", [row.raw for row in event.rows if row.state == e.UNKNOWN])
            case e.WorkersPoll():
                workers = event.workers or []
                self._unmapped("worker", [each.raw for each in workers if each.state == e.UNKNOWN])
            case e.Poll():
                pass
            case e.Answered() if state.answered and state.answered.operation == "submit":
                self._workload_asked |= not state.answered.probe
                self._accepted |= not state.answered.probe and event.outcome == "accepted"
            case e.Doubted():
                self.add(event.message)
            case e.Stalled() if event.seconds >= LONG_STALL:
                self.add(f"{event.why} for {event.seconds:.1f}s, up to {event.t:.1f}s")
            case e.FaultBegan():
                self._faults[event.id] = (
                    f"{fault_label(event.kind, event.step)} of {', '.join(event.nodes)}"
                )
                self._unproven.add(event.id)
            case e.FaultProven():
                self._unproven.discard(event.id)
                self._round_had_effect |= event.effective
                if event.why and not event.effective:
                    self.add(f"{self._faults[event.id]} did not take effect: {event.why}")
            case e.FaultEnded() if not event.undone:
                self.add(f"{self._faults[event.id]} could not be undone: {event.why}")
            case e.FaultSkipped() if not event.optional:
                self.add(f"{event.kind} hit nothing: {event.why}")
            case e.RoundBegan():
                self._close_round()
                self._round, self._round_had_effect = event.number, False
            case e.Rebuilt():
                self._note_unjudged(state)
            case e.Ended() if event.early:
                self._ended = self._early = True
                if not self._messages:
                    self.add("the run was stopped before its end")
            case e.Ended():
                self._ended = True
                for fault in sorted(self._unproven):
                    self.add(f"{self._faults[fault]} was never shown to take effect")
                self._close_round()

    def _close_round(self) -> None:
        if self._round is not None and not self._round_had_effect:
            self.add(f"no fault took effect in round {self._round}")

    def _unmapped(self, noun: str, raw_states: list[str]) -> None:
        for raw in raw_states:
            self.add(f"the raw {noun} state '{raw}' is not in the target's `states`")

    def _note_unjudged(self, state: State) -> None:
        for reason in state.unjudged:
            self.add(f"the machine was overloaded, which may or may not explain this: {reason}")

    def final(self, state: State) -> list[str]:
        self._note_unjudged(state)
        messages = list(self._messages)
        if self._early:
            return messages
        if not self._ended:
            messages.append("the run was cut short: its history has no end")
        if self._workload_asked and not self._accepted:
            messages.append("the workload got no job accepted")
        for node, topic in due_reads(state) if state.ready and state.calm else ():
            poll = state.nodes[node].last.get(topic)
            if poll and not poll.answered and poll.start >= state.calm_since:
                messages.append(f"the {topic} of {node} could not be read: {poll.error}")
        if not state.ready and not messages:
            messages.append("the cluster never became ready")
        return messages
