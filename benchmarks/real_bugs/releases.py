"""Installs releases into a cache that git ignores."""

import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.real_bugs.manifest import HERE, System
from benchmarks.real_bugs.servers import Unavailable

CACHE = HERE / ".releases"


def install(system: System, release: str) -> dict[str, str]:
    """Installs it unless it is there already, and returns the target's params for it."""
    folder = CACHE / system.name / release
    packages = system.manifest.install.packages_of(release)
    sources = sorted(system.folder.glob("*.go"))
    recipe = "\n".join([*packages, *(source.read_text() for source in sources)])
    done = folder / "installed-from"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / f"{release}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            if system.manifest.install.tool == "pip":
                _pip_install(folder, packages)
            else:
                _go_build(folder, packages, sources)
            done.write_text(recipe)
    return {"release": release, "installs": str(folder.parent)}


def _pip_install(folder: Path, packages: list[str]) -> None:
    _call(folder, sys.executable, "-m", "venv", "--without-pip", ".")
    _call(folder, sys.executable, "-m", "pip", "--python", "bin/python", "install", *packages)


def _go_build(folder: Path, modules: list[str], sources: list[Path]) -> None:
    for source in sources:
        shutil.copy(source, folder)
    _call(folder, "go", "mod", "init", "realbug")
    _call(folder, "go", "get", *modules)
    _call(folder, "go", "build", "-mod=mod", "-buildvcs=false", "-o", "bin/main", ".")


def _call(folder: Path, *command: str) -> None:
    if not shutil.which(command[0]):
        raise Unavailable(f"{command[0]} is not on the PATH")
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ended.returncode:
        raise Unavailable(f"`{' '.join(command)}` failed in {folder}:\n{ended.stderr[-2000:]}")
