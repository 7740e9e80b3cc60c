"""Finding our processes by a mark in their environment, which orphans keep."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

RUN_VARIABLE = "SCHEDCHAOS_RUN"
NODE_VARIABLE = "SCHEDCHAOS_NODE"


def marked(variable: str, value: str) -> list[psutil.Process]:
    """The living processes with this mark, and their descendants."""
    found: list[int] = []
    unmarked: dict[int, list[int]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError, IndexError):
            if pid != os.getpid() and (parent := _living_parent(pid)) is not None:
                has_mark = _has_mark(pid, variable, value)
                (found if has_mark else unmarked.setdefault(parent, [])).append(pid)
    processes = []
    for pid in found:
        found += unmarked.pop(pid, [])
        with suppress(psutil.Error):
            processes.append(psutil.Process(pid))
    return processes


# On Linux these two read /proc themselves, since every fault scans all processes and psutil
# takes several times as long.


def _living_parent(pid: int) -> int | None:
    if not psutil.LINUX:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.ppid()
    fields = _read(f"/proc/{pid}/stat").rpartition(b") ")[2].split(maxsplit=2)
    return None if fields[0] == b"Z" else int(fields[1])


def _has_mark(pid: int, variable: str, value: str) -> bool:
    if not psutil.LINUX:
        return psutil.Process(pid).environ().get(variable) == value
    return f"{variable}={value}".encode() in _read(f"/proc/{pid}/environ").split(b"\0")


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def signal_marked(variable: str, value: str, number: int) -> list[psutil.Process]:
    """Looks again until no new process turns up, since one may fork meanwhile."""
    hit: list[psutil.Process] = []
    while fresh := [process for process in marked(variable, value) if process not in hit]:
        for process in fresh:
            with suppress(psutil.Error):
                process.send_signal(number)
        hit += fresh
        if number == signal.SIGCONT:
            break
    return hit


def kill_marked(variable: str, value: str) -> int:
    victims = signal_marked(variable, value, signal.SIGKILL)
    deadline = time.monotonic() + 5
    while any(map(_is_alive, victims)) and time.monotonic() < deadline:
        time.sleep(0.005)
    return len(victims)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def shell_status(returncode: int) -> int:
    """As a shell or a container reports it: 128+N after signal N."""
    return returncode if returncode >= 0 else 128 - returncode


def run_bounded(
    argv: list[str], folder: Path, env: Mapping[str, str], stdin: str, timeout: float, limit: int
) -> tuple[int, bytes, bytes]:
    """Like subprocess.run, but it also ends a command that says too much, children included."""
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
