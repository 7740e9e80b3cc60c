"""This module looks at a node's program before its container has started."""

import io
import struct
import tarfile
from pathlib import PurePosixPath
from typing import Any, Literal

from docker.errors import NotFound

from chaos.cluster.compose.engine import docker_errors
from chaos.cluster.node_clocks import WRAPPERS

_INTERPRETER = 3


def kind_of_program(api: Any, container: Any) -> Literal["go", "static", "dynamic", "unknown"]:
    """What a script or a wrapper goes on to run cannot be known."""
    name, config = container["Path"], container["Config"]
    if PurePosixPath(name).name in WRAPPERS:
        return "unknown"
    variables = dict(each.partition("=")[::2] for each in config.get("Env") or ())
    folders = [""] if "/" in name else variables.get("PATH", "/usr/bin:/bin").split(":")
    paths = (PurePosixPath(config.get("WorkingDir") or "/", folder, name) for folder in folders)
    program = next(filter(None, (read_file(api, container, str(path)) for path in paths)), b"")
    if not program.startswith(b"\x7fELF\x02\x01"):
        return "unknown"
    if b"\xff Go buildinf:" in program:
        return "go"
    table, size, count = struct.unpack_from("<Q14xHH", program, 32)
    kinds = (struct.unpack_from("<I", program, table + size * n)[0] for n in range(count))
    return "dynamic" if _INTERPRETER in kinds else "static"


def read_file(api: Any, container: Any, path: str) -> bytes:
    with docker_errors(f"read {path} in a container"):
        try:
            chunks, facts = api.get_archive(container["Id"], path)
            archive = b"".join(chunks)
            if facts["linkTarget"]:
                archive = b"".join(api.get_archive(container["Id"], facts["linkTarget"])[0])
        except NotFound:
            return b""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        first = tar.next()
        file = tar.extractfile(first) if first and first.isfile() else None
        return file.read() if file else b""
