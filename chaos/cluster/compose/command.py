"""This module runs `docker compose`, which needs no engine to read a Compose file."""

import re
import subprocess
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO

from chaos.clock import Flag
from chaos.cluster.base import ClusterError
from chaos.cluster.processes import signal_group

_CONTEXT_LINES = 15
_ROUTINE = re.compile(
    r"\s*(Container|Network|Volume|Image|Service) \S+ +"
    r"(Creat(ing|ed)|Start(ing|ed)|Pull(ing|ed)|Building|Built|Waiting|Healthy|Running)$"
    r"|View build details:"
)


class ComposeCommand:
    def compose(
        self,
        arguments: list[str],
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        stopping: Flag | None = None,
        heard: Callable[[str], None] = lambda line: None,
    ) -> str:
        """Returns the standard output. `heard` gets each line of either stream as it comes."""
        try:
            process = subprocess.Popen(
                ["docker", "compose", "--ansi", "never", *arguments],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise ClusterError(f"the docker command cannot be run: {error.strerror}") from None
        with process, ThreadPoolExecutor(4) as pool:
            stdout = pool.submit(_read, process.stdout, heard)
            stderr = pool.submit(_read, process.stderr, heard)
            pool.submit(_write, process.stdin, stdin)
            ended = pool.submit(lambda: (stdout.result(), stderr.result(), process.wait()))
            try:
                while not wait([ended], 0.1).done:
                    if stopping and stopping.is_set():
                        raise ClusterError("stopped while Compose was at work")
            except BaseException:
                signal_group(process.pid, 9)
                raise
        output, errors, status = ended.result()
        if status:
            said = _error_first(f"{output}\n{errors}")
            raise ClusterError(said or f"docker compose exited with status {status}")
        return output

    def is_installed(self) -> bool:
        try:
            self.compose(["version", "--short"])
        except ClusterError:
            return False
        return True


def _read(stream: IO[str] | None, heard: Callable[[str], None]) -> str:
    lines = []
    for line in stream or ():
        lines.append(line)
        if line.strip():
            heard(line.strip())
    return "".join(lines)


def _write(stream: IO[str] | None, text: str) -> None:
    assert stream
    # If Compose ends without reading, its own error says why.
    with suppress(BrokenPipeError), stream:
        stream.write(text)


def _error_first(output: str) -> str:
    """Compose ends with its error, but a one-line view of a message shows only the beginning."""
    lines = [line.rstrip() for line in output.splitlines()]
    lines = [line for line in lines if line and not _ROUTINE.match(line)][-_CONTEXT_LINES:]
    # The details of an error are indented or listed below it.
    heads = [number for number, line in enumerate(lines) if not line.startswith((" ", "\t", "* "))]
    start = heads[-1] if heads else 0
    return "\n".join([*lines[start:], *(f"  | {line}" for line in lines[:start])])
