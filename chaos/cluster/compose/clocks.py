"""This module gets the library that sets their time into a stack's containers."""

import io
import shlex
import tarfile
from collections.abc import Callable
from typing import Any

from chaos.cluster.base import Process
from chaos.cluster.compose.engine import docker_errors
from chaos.cluster.compose.programs import kind_of_program, read_file
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.toolbox import Toolbox
from chaos.cluster.node_clocks import GO_KEEPS_TRUE_TIME, LIBRARY

CLOCKS = "schedchaos-clocks"
"""This service holds each node's volume, also while the node is down."""
FOLDER = "/schedchaos-clock"
PRELOAD = f"{FOLDER}/{LIBRARY}"


def why_no_clock(api: Any, container: Any, own_preload: str, engines: str, *, fast: bool) -> str:
    """`engines` is the architecture that the library is built for."""
    with docker_errors("inspect an image"):
        image = api.inspect_image(container["Image"])
    if image["Architecture"] != engines:
        return f"its image is for {image['Architecture']}, and the engine has {engines}"
    variables = image["Config"].get("Env") or ()
    if not own_preload and any(each.startswith("LD_PRELOAD=") for each in variables):
        return "its image sets LD_PRELOAD; repeat that in its `environment`, and we add to it"
    kind, program = kind_of_program(api, container), container["Path"]
    if kind == "static":
        return f"{program} is a static binary, and is not written in Go"
    if kind == "go" and fast:
        return f"{program} {GO_KEEPS_TRUE_TIME}"
    if kind == "go" and engines != "amd64":
        return f"{program} is written in Go, whose clock can be shifted only on x86-64"
    return ""


def preload_everywhere(api: Any, container: Any) -> None:
    """Schedulers clear the environment of their jobs, and this file reaches those too."""
    if container["HostConfig"]["ReadonlyRootfs"]:
        return
    text = read_file(api, container, "/etc/ld.so.preload") + f"\n{PRELOAD}\n".encode()
    entry, archive = tarfile.TarInfo("etc/ld.so.preload"), io.BytesIO()
    entry.size = len(text)
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(entry, io.BytesIO(text))
    with docker_errors("add our library to a container"):
        api.put_archive(container["Id"], "/", archive.getvalue())


class ClockSite:
    def __init__(self, holder: Shells, toolbox: Callable[[str], Toolbox]) -> None:
        self._holder, self._toolbox = holder, toolbox
        holder.script(f"for folder in /clocks/*; do cp /{LIBRARY} $folder/; done")

    def folder(self, name: str) -> str:
        return f"/clocks/{name}"

    def control(self, arguments: list[str], beside: str | None = None) -> str:
        command = shlex.join(["python3", "-ESB", "/clock/control.py", *arguments])
        return (self._toolbox(beside) if beside else self._holder).script(command) or ""

    def processes(self, name: str) -> list[Process]:
        return self._toolbox(name).processes()
