"""The tracer tampers with a node's syncs, by strace in its toolbox."""

import re
import threading
from collections.abc import Callable

from chaos.cluster.base import BadSyncs, ClusterError
from chaos.cluster.compose.toolbox import Toolbox

CALLS = "fsync,fdatasync"
_PATIENCE = 20.0
_ATTACHED = re.compile(rb"Process (\d+) attached")
_REFUSED = re.compile(rb"attach: ptrace\(\w+, (\d+)\): (.*)")


class Tracer:
    """The output is read as it comes, since the toolbox ends with a node that exits."""

    def __init__(
        self,
        toolbox: Toolbox,
        options: list[str],
        sign: bytes = b"sync(",
        on_line: Callable[[bytes], None] = lambda line: None,
    ) -> None:
        """Each `sign` in its output is a hit."""
        self._toolbox, self._changed = toolbox, threading.Condition()
        self._sign, self._on_line = sign, on_line
        self._hits, self._pid, self._has_ended, self._trouble = 0, 0, False, b""
        self._unattached = {each.pid for each in toolbox.processes()}
        self._life = toolbox.node.starts
        if not self._unattached:
            self._has_ended = True
            return
        command = ["strace", "--follow-forks", "--quiet=exit", "--signal=none", f"--trace={CALLS}"]
        command += [*options, *(f"--attach={x}" for x in self._unattached)]
        self._stream = toolbox.shells.spawn(["sh", "-c", 'echo $$ >&2; exec "$@"', "sh", *command])
        threading.Thread(target=self._read, daemon=True).start()

    def await_attached(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended or not self._unattached, _PATIENCE)
        node = self._toolbox.node
        if (self._unattached or self._trouble) and not node.ends_soon(self._life):
            said = self._trouble.decode(errors="replace") or "it did not say why"
            raise ClusterError(f"strace could not attach to the processes of {node.name}: {said}")

    def hits(self) -> int:
        if self._toolbox.node.exits >= self._life:
            self._await_end()
        return self._hits

    def detach(self) -> None:
        """Ends strace by a signal that it handles, as dying during a call would spoil the call."""
        if not self._has_ended and self._toolbox.node.starts == self._life:
            self._toolbox.script(f"kill -s TERM {self._pid} 2>/dev/null; true")
        if not self._await_end():
            raise ClusterError(f"strace has not let go of {self._toolbox.node.name}")

    def close(self) -> None:
        if not self._has_ended:
            self._stream.hang_up()

    def _await_end(self) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._has_ended, _PATIENCE)

    def _read(self) -> None:
        line = b""
        try:
            for _, chunk in self._stream.chunks():
                seen = line.count(self._sign)
                *whole, line = (text := line + chunk).split(b"\n")
                with self._changed:
                    self._hits += text.count(self._sign) - seen
                    for each in whole:
                        self._hear(each)
                    self._changed.notify_all()
                for each in whole:
                    self._on_line(each)
        except (OSError, EOFError, ValueError):
            pass
        finally:
            self._stream.close()
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    def _hear(self, line: bytes) -> None:
        if not self._pid and line.isdigit():
            self._pid = int(line)
        elif match := _ATTACHED.search(line):
            self._unattached.discard(int(match[1]))
        elif match := _REFUSED.search(line):
            pid, why = int(match[1]), match[2]
            self._unattached.discard(pid)
            # A process that has ended, and is yet to be reaped, gives the same error as a ban.
            if why != b"No such process" and pid in {x.pid for x in self._toolbox.processes()}:
                self._trouble = why


def spoiling(toolbox: Toolbox, how: BadSyncs) -> Tracer:
    if how.error:
        return Tracer(toolbox, [f"--inject={CALLS}:error={how.error}"], b"(INJECTED)")
    # A delay shows from its beginning, as it may outlast the fault.
    return Tracer(toolbox, [f"--inject={CALLS}:delay_enter={round(how.delay * 1e6)}"])
