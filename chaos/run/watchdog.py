"""The watchdog watches the runtime's own parts, so that the target is never blamed for them."""

from chaos.clock import Task
from chaos.cluster.base import Runtime, SpeedRefused
from chaos.history.events import DoubtKind, Stalled
from chaos.run.recorder import Recorder

_EVERY = 1.0
_PATIENCE = 1.0
_WHY = "the runtime's proxy did not answer"


class Watchdog:
    def __init__(self, cluster: Runtime, recorder: Recorder) -> None:
        self._cluster, self._recorder = cluster, recorder
        self._closed = recorder.clock.true.flag()

    def start(self) -> None:
        self._recorder.clock.start(self._watch)

    def stop(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_EVERY) and not self._recorder.stopping.is_set():
            self.check()

    def check(self) -> None:
        recorder = self._recorder
        began, answer = recorder.now(), Task(recorder.clock.true, self._cluster.check)
        patience = _PATIENCE * recorder.clock.speed
        while not answer.done.wait(_PATIENCE) and not self._closed.is_set():
            # The nodes' links may hang with it, so this time must not count as calm.
            recorder.record(Stalled(patience, _WHY))
        if self._closed.is_set():
            return
        try:
            answer.result()
        except Exception as error:
            kind: DoubtKind = "speed" if isinstance(error, SpeedRefused) else "internal"
            recorder.abort(str(error) or repr(error), kind)
            return
        if (took := recorder.now() - began) > patience:
            recorder.record(Stalled(round(took, 3), _WHY))
