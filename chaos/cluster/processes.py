"""This module runs a command on this machine."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from chaos.cluster.marks import Mark


def signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def shell_status(returncode: int) -> int:
    """Returns the status as a shell or a container reports it: 128+N after signal N."""
    return returncode if returncode >= 0 else 128 - returncode


def run_bounded(
    argv: list[str],
    folder: Path,
    env: Mapping[str, str],
    mark: Mark,
    stdin: str,
    timeout: float,
    limit: int,
) -> tuple[int, bytes, bytes]:
    """Works like subprocess.run, but also ends a command that says too much, with its children."""
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    # From outside: a pause could otherwise catch it before its exec, and block us with it.
    mark.stamp(process.pid)
    assert process.stdout
    assert process.stderr
    outputs = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
    with process, selectors.DefaultSelector() as selector:
        for descriptor in outputs:
            selector.register(descriptor, selectors.EVENT_READ)
        try:
            while selector.get_map():
                if (left := deadline - time.monotonic()) <= 0:
                    raise subprocess.TimeoutExpired(argv, timeout)
                for key, _ in selector.select(left):
                    if not (chunk := os.read(key.fd, 1 << 16)):
                        selector.unregister(key.fd)
                    outputs[key.fd] += chunk
                    if len(outputs[key.fd]) > limit:
                        raise OverflowError
            status = process.wait(max(0.01, deadline - time.monotonic()))
        except BaseException:
            signal_group(process.pid, signal.SIGKILL)
            raise
    stdout, stderr = outputs.values()
    return shell_status(status), bytes(stdout), bytes(stderr)
