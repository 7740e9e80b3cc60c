"""The shape of a system's `bugs.yaml`, and the systems that have one."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

HERE = Path(__file__).resolve().parent

Server = Literal["redis-server", "postgres"]
Group = Literal["first", "fresh"]


class Install(msgspec.Struct, forbid_unknown_fields=True):
    """How a release installs by name. `${release}` in a package stands for its version."""

    tool: Literal["pip", "go"]
    """pip fills an environment. Go builds the `*.go` of the system's folder as `bin/main`."""
    packages: list[str]
    """Pinned, as `NAME==VERSION` or `MODULE@VERSION`."""
    instead: dict[str, list[str]] = {}
    """The whole list, for each release that needs other packages."""

    def packages_of(self, release: str) -> list[str]:
        packages = self.instead.get(release, self.packages)
        return [package.replace("${release}", release) for package in packages]


class Bug(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    """The system and the report's number, such as `rq-1911`."""
    report: str
    summary: str
    buggy: str
    fixed: str
    experiment: str
    """A file in the system's folder."""
    group: Group
    """The checks were written knowing the first eight. Fresh bugs were chosen before any run."""
    symptom: str
    """A glob for the signature of the finding, so that a fail for another reason is no catch."""
    first_sight: Literal["caught", "missed"] | None = None
    """For a fresh bug, the result of the first run that triggered it. It is never changed."""


class Manifest(msgspec.Struct, forbid_unknown_fields=True):
    install: Install
    servers: list[Server]
    bugs: list[Bug]


class System(NamedTuple):
    folder: Path
    manifest: Manifest

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def target(self) -> Path:
        return self.folder / "target.yaml"


def systems() -> list[System]:
    return [
        System(file.parent, msgspec.yaml.decode(file.read_bytes(), type=Manifest))
        for file in sorted(HERE.glob("*/bugs.yaml"))
    ]


def bugs(*names: str) -> list[tuple[System, Bug]]:
    """The bugs that have these names, systems or groups. With no names, all of them."""
    every = [(system, bug) for system in systems() for bug in system.manifest.bugs]
    labels = [{system.name, bug.name, bug.group} for system, bug in every]
    if unknown := set(names).difference(*labels):
        raise LookupError(f"no such bug, system or group: {', '.join(sorted(unknown))}")
    return [pair for pair, own in zip(every, labels, strict=True) if not names or own & set(names)]
