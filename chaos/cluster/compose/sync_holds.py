"""To hold a node at its syncs, strace stops the process at each, and we let it go on."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from chaos.cluster.base import ClusterError, Hold
from chaos.cluster.compose.toolbox import Toolbox
from chaos.cluster.compose.tracer import CALLS, Tracer
from chaos.history.points import Message
from chaos.relay.names import masked

_SYNC = re.compile(rb"(?:\[pid +(\d+)\] )?f(?:data)?sync\(\d+<(?:.*/)?(.*?)>.*\) += ")


class _HeldSync(NamedTuple):
    message: Message
    holds: "SyncHolds"
    thread: int

    def let_go(self, *, ignore: bool = False) -> None:
        self.holds.wake(self.thread)

    def drop(self) -> bool:
        return False

    def prove(self) -> None:
        self.holds.prove_stopped(self.thread)


class SyncHolds:
    """A stop is a signal, which waits for the call's end. So to stop before a sync is to skip it.

    No power is ever lost, so nothing can tell that the file was not synced.
    """

    def __init__(
        self, toolbox: Toolbox, when: Literal["before", "after"], on_hold: Callable[[Hold], None]
    ) -> None:
        self._toolbox, self._on_hold = toolbox, on_hold
        self._stopped_before = {each.pid for each in toolbox.processes() if each.is_stopped}
        stop = "retval=0:signal=STOP" if when == "before" else "signal=STOP"
        options = ["--decode-fds=path", "--status=successful,failed", f"--inject={CALLS}:{stop}"]
        self._tracer = Tracer(toolbox, options, on_line=self._hear)
        self._tracer.await_attached()

    def _hear(self, line: bytes) -> None:
        if match := _SYNC.match(line):
            message = Message("sync", self._toolbox.node.name, "", masked(match[2]))
            # strace names no thread while it follows only one, which is then the first process.
            self._on_hold(_HeldSync(message, self, int(match[1] or 1)))

    def wake(self, *threads: int) -> None:
        with suppress(ClusterError):
            self._toolbox.script(f"kill -s CONT {' '.join(map(str, threads))} 2>/dev/null; true")

    def prove_stopped(self, thread: int) -> None:
        stopped = f"grep -q '^State:.[Tt]' /proc/{thread}/status"
        said = self._toolbox.script(
            f"for n in $(seq 200); do {stopped} && echo stopped && break; sleep 0.01; done"
        )
        if not said:
            raise ClusterError(f"{self._toolbox.node.name} did not stop at its sync")

    def end(self) -> None:
        """A process may have been stopped as strace let go, with no line to tell of it."""
        self._tracer.detach()
        self.wake(*{each.pid for each in self._toolbox.processes()} - self._stopped_before)

    def close(self) -> None:
        with suppress(ClusterError):
            self.end()
        self._tracer.close()
