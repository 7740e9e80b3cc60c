"""A lease tells live runs from dead ones. A run holds a file lock, which its death releases."""

import fcntl
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chaos.cluster import freezing
from chaos.cluster.marks import Mark

_PASS_THROUGH = 0o711
"""This mode lets a job of another user reach the ledger, and list nothing."""


def machine() -> str:
    """Names the processes and files that we can see, since an engine may serve others too."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{socket.gethostname()} {os.getuid()} {namespace}".strip()


def _home() -> Path:
    home = Path(tempfile.gettempdir(), f"schedchaos-{os.getuid()}")
    home.mkdir(mode=0o700, exist_ok=True)
    if home.lstat().st_uid != os.getuid():
        raise PermissionError(f"{home} belongs to another user")
    home.chmod(_PASS_THROUGH)
    return home


@contextmanager
def _exclusive(home: Path) -> Iterator[None]:
    """Keeps a sweep from meeting a lease that is made but not yet locked."""
    descriptor = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Lease:
    """A lease has a run's id and scratch folder."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(5)
        home = _home()
        self.folder = home / self.id
        with _exclusive(home):
            self.folder.mkdir()
            self.folder.chmod(_PASS_THROUGH)
            self._descriptor = os.open(self.folder, os.O_RDONLY)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def release(self) -> None:
        _remove(self.folder)
        os.close(self._descriptor)


def is_held(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def sweep_dead() -> list[str]:
    """Removes the processes and scratch folders of dead runs, and says what went."""
    home = _home()
    with _exclusive(home):
        dead = [folder for folder in home.iterdir() if not is_held(folder)]
    return [f"run {folder.name}: {_remove(folder)} processes and its folder" for folder in dead]


def _remove(folder: Path) -> int:
    count = freezing.kill(Mark(folder.name))
    shutil.rmtree(folder, ignore_errors=True)
    return count
