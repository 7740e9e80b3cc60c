"""This module runs the relay as a process on this machine."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from chaos.cluster.relays import Relay


class RelayProcess:
    """The process ends with its input, and so with us. Ctrl-C does not reach it directly."""

    def __init__(self) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-m", "chaos.relay"],
            cwd=Path(__file__).parents[3],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert process.stdout
        self.relay = Relay("this machine", self._send, process.stdout)

    def _send(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.__exit__(None, None, None)
