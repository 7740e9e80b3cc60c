"""This module reads a local node's output."""

import fcntl
import sys
from contextlib import suppress
from functools import partial
from typing import IO

from chaos.cluster.base import Listener
from chaos.cluster.lines import LineSplitter

_CHUNK = 1 << 18


def read_log(node: str, pipe: IO[bytes], listener: Listener) -> None:
    """A pipe ends only when the node has closed it, so its end loses no line and is no doubt."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _CHUNK)
    lines = LineSplitter(partial(listener.logged, node))
    with pipe:
        try:
            while chunk := pipe.read(_CHUNK):
                lines.feed(chunk)
            lines.close()
        except Exception as error:
            listener.doubted(f"the log of {node} broke: {error!r}")
            # A closed pipe would crash the node, and a full one would block it.
            with suppress(OSError):
                while pipe.read(_CHUNK):
                    pass
