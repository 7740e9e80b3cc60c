"""One run of a job's command, in a process group that cannot outlive the scheduler."""

import contextlib
import functools
import os
import signal
import subprocess
import time

from minisched import bugs

# Leads the group, and kills it when the lifeline closes, as it does even after a SIGKILL.
GUARD = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]


@functools.cache
def _lifeline() -> int:
    """The reading end of a pipe that only this process's death can close."""
    return os.pipe()[0]


class Execution:
    def __init__(self, command: list[str]) -> None:
        self.began = time.monotonic()
        output = os.open(os.devnull, os.O_RDWR)
        try:
            self._guard = subprocess.Popen(GUARD, stdin=_lifeline(), process_group=0)
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=output,
                    stdout=output,
                    stderr=output,
                    process_group=self._guard.pid,
                )
            except (OSError, ValueError):
                self._kill_group()
                raise
        finally:
            if not bugs.on("open-output"):
                os.close(output)

    def exit_status(self) -> int | None:
        return self._process.poll()

    def kill(self) -> None:
        """Returns once the run is over."""
        self._kill_group()
        self._process.kill()  # it may have left the group
        self._process.wait()

    def doom(self) -> None:
        """Sends the signal without waiting, so that many runs can die side by side."""
        # Until the guard is reaped, its id cannot have passed to a stranger.
        if self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)

    def _kill_group(self) -> None:
        self.doom()
        self._guard.wait()
