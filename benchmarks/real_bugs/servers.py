"""Finds the servers that the systems keep their jobs in."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from benchmarks.real_bugs.manifest import Server

_DEBIAN_PACKAGES: dict[Server, str] = {"redis-server": "redis-server", "postgres": "postgresql"}


class Unavailable(Exception):
    """Something that a run needs is missing, or does not install."""


def find(server: Server) -> Path:
    # Debian keeps PostgreSQL's programs off the PATH, in a folder for each version.
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(server, path=os.pathsep.join([*os.get_exec_path(), *debian])):
        return Path(found)
    raise Unavailable(
        f"{server} is not on the PATH; on Debian, install the package {_DEBIAN_PACKAGES[server]}"
    )


def environment(servers: Iterable[Server]) -> dict[str, str]:
    """Our own environment, in which a target can call these servers by name."""
    folders = [str(find(server).parent) for server in servers]
    return os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), *folders])}
