"""This module builds the library that sets the nodes' time, for nodes on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from chaos.cluster.base import ClusterError, Process
from chaos.cluster.node_clocks import LIBRARY
from chaos.spec import bundled

_SOURCE = bundled.ROOT / "compose" / "clock"


def why_no_clocks() -> str:
    if sys.platform != "linux":
        return "it needs Linux"
    compiler = os.environ.get("CC") or "cc"
    return "" if shutil.which(compiler) else f"it needs a C compiler, and there is no `{compiler}`"


class ClockSite:
    def __init__(self, folder: Path, processes: Callable[[str], list[Process]]) -> None:
        """Jobs may run as other users, who must be able to read the folder."""
        if {" ", ":"} & set(str(folder)):
            raise ClusterError(f"LD_PRELOAD cannot name a file in {folder}; set another TMPDIR")
        self._folder, self._processes = folder, processes
        folder.mkdir()
        folder.chmod(0o755)
        _run(["/bin/sh", str(_SOURCE / "library/build.sh"), str(folder / LIBRARY)])
        (folder / LIBRARY).chmod(0o755)

    def folder(self, name: str) -> str:
        (folder := self._folder / name).mkdir(exist_ok=True)
        folder.chmod(0o755)
        return str(folder)

    def environment(self, name: str, own_preload: str) -> dict[str, str]:
        return {
            "LD_PRELOAD": f"{own_preload} {self._folder / LIBRARY}".strip(),
            "SCHEDCHAOS_CLOCK": str(self._folder / name / "settings"),
        }

    def control(self, arguments: list[str], beside: str | None = None) -> str:
        return _run([sys.executable, "-ESB", str(_SOURCE / "control.py"), *arguments])

    def processes(self, name: str) -> list[Process]:
        return self._processes(name)


def _run(command: list[str]) -> str:
    ended = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ended.returncode:
        said = f"{command[0]} exited with {ended.returncode} {ended.stderr.strip()[-500:]}"
        raise ClusterError(f"the nodes' time could not be set: {said.strip()}")
    return ended.stdout
