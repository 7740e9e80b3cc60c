"""The relay is sent to a sidecar as it is installed here, with its two libraries."""

import importlib.util
import io
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from chaos.cluster.compose.ruleset import RELAY_UID
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.stream import Stream
from chaos.cluster.relays import Relay

_PACKAGES = ("chaos.relay", "h11", "pamqp")
_BOOT = """
import os, runpy, sys
with open("/tmp/relay.zip", "wb") as file:
    file.write(sys.stdin.buffer.read(int(sys.argv[1])))
os.setuid(int(sys.argv[2]))
sys.path.insert(0, file.name)
runpy.run_module("chaos.relay", run_name="__main__")
"""


def start_relay(node: str, shell: Shells) -> Relay:
    """The relay ends with the sidecar."""
    program = _program()
    stream = shell.spawn(["python3", "-c", _BOOT, str(len(program)), str(RELAY_UID), "--stay"])
    stream.send(program)
    return Relay(node, partial(stream.send, timeout=None), _lines(stream))


@cache
def _program() -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("chaos/__init__.py", "")
        for package in _PACKAGES:
            spec = importlib.util.find_spec(package)
            assert spec
            assert spec.origin
            for file in Path(spec.origin).parent.glob("*.py"):
                archive.write(file, f"{package.replace('.', '/')}/{file.name}")
    return buffer.getvalue()


def _lines(stream: Stream) -> Iterator[bytes]:
    rests: dict[int, bytes] = {}
    for channel, chunk in stream.chunks():
        *lines, rests[channel] = (rests.get(channel, b"") + chunk).split(b"\n")
        yield from lines
