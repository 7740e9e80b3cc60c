"""Runs take turns at building an image, since some engines fail two builds of one tag."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from chaos.clock import Flag
from chaos.cluster.base import ClusterError

_LOOK_EVERY = 0.1


@contextmanager
def turn_to_build(build: dict[str, Any], stopping: Flag) -> Iterator[None]:
    """The lock is on the Dockerfile, which all users' runs share, and it leaves no file behind."""
    context = Path(build.get("context", ".").replace("$$", "$"))
    dockerfile = context / build.get("dockerfile", "Dockerfile")
    with ExitStack() as stack:
        # A context may be a URL, or lie on a file system that has no such locks.
        with suppress(OSError):
            descriptor = os.open(dockerfile if dockerfile.is_file() else context, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            while not _lock(descriptor):
                if stopping.wait(_LOOK_EVERY):
                    raise ClusterError("stopped while another run was building an image")
        yield


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
