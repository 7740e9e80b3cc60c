"""A hunt's folder: its runs, and hunt.json. A stored format: only add, with defaults."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from chaos.checks.judging.waivers import matches
from chaos.spec.problems import BadInput
from chaos.store.folder import write_whole
from chaos.store.stored import StoredRun, runs_under

FORMAT = 1
_FILE = "hunt.json"


class Cause(msgspec.Struct):
    """The findings that one reproducer explains."""

    signatures: list[str]
    summary: str
    found_at: float = 0.0
    run: str = ""
    """The folder, in the hunt's, of a run that shows it."""
    steps: Any = None
    workload: Any = None
    hits: int = 0
    runs: int = 0
    """How often the reproducer was run to measure it. 0 if it has not been measured."""
    file: str = ""
    remark: str = ""
    checked: str = ""
    """When it was last looked for."""
    is_gone: bool = False
    spent: float = 0.0
    """The seconds of a cluster's time that this hunt gave to reproducing it."""
    text: str = ""
    """The whole of its file, which is outside the hunt's folder."""
    faults: str = ""
    """If an earlier cause has its signature, these are the other faults by which it was found."""
    speed: int = 1
    """The lowest at which it has shown. Above 1 it is only a doubt."""

    @property
    def key(self) -> tuple[str, str]:
        return self.signatures[0], self.faults


class MomentRow(msgspec.Struct):
    words: str
    comes: str
    """How often, or after what."""
    tried: int
    choices: int = msgspec.field(name="blows")
    """0 for one that is not worth aiming at."""
    window: float = 0.0


class PointOutcome(msgspec.Struct):
    """What one fault did at one point."""

    status: Literal["untried", "pass", "fail", "waived", "inconclusive"]
    said: str = ""
    signatures: list[str] = []


class PointRow(msgspec.Struct):
    kind: str
    """That of the job."""
    words: str
    side: str
    node: str
    to: str
    name: str
    nth: int
    outcomes: dict[str, PointOutcome]
    """By fault."""


class HuntRecord(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    name: str
    target: str
    runtime: str
    seed: int
    date: str
    shard: tuple[int, int] = (1, 1)
    seconds: float = 0.0
    searched_until: float = 0.0
    """When its last round ended."""
    exit: int | None = None
    """None while it goes on, and if it was killed."""
    why_no_search: str = ""
    rounds: dict[str, int] = {}
    """By kind."""
    single_jobs_left: int = 0
    """So many single-job rounds were worth playing, and have not been played."""
    missed: int = 0
    """So many aimed rounds did not meet their moment."""
    unsound: int = 0
    """The rounds that raised a doubt."""
    doubts: list[str] = []
    causes: list[Cause] = []
    waived: list[str] = []
    waived_after: dict[str, list[str]] = {}
    """For each of those, the different faults that led to it."""
    moments: list[MomentRow] = []
    discoveries: list[float] = []
    """When each new moment was first seen."""
    timers: list[str] = []
    spent: dict[str, float] = {}
    """The seconds of all its clusters, by what they were doing."""
    is_sweep: bool = False
    points: list[PointRow] = []
    """In the order of each kind's life."""
    aimed_at_points: int = 0
    landed_on_points: int = 0
    unread: list[str] = []
    """The links that carried something with no points, and what that was."""
    at_rest: list[str] = []
    """The requests and syncs that are no points, since they also come with no job."""
    speeds: list[int] = []
    """Those of its clusters, in the order in which it chose them."""
    why_slower: str = ""
    """Why it last lowered its speed."""

    @property
    def proven_causes(self) -> list[Cause]:
        return [cause for cause in self.live_causes if cause.speed == 1]

    @property
    def unproven_signatures(self) -> set[str]:
        proven = {signature for cause in self.proven_causes for signature in cause.signatures}
        return {signature for cause in self.live_causes for signature in cause.signatures} - proven

    @property
    def live_causes(self) -> list[Cause]:
        return [cause for cause in self.causes if not cause.is_gone]


def is_hunt(path: Path) -> bool:
    return os.path.isfile(path / _FILE)


def write_record(folder: Path, record: HuntRecord) -> None:
    write_whole(folder / _FILE, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def read_record(folder: Path) -> HuntRecord:
    try:
        record = msgspec.json.decode((folder / _FILE).read_bytes(), type=HuntRecord)
    except (OSError, msgspec.DecodeError) as error:
        raise BadInput.saying(f"cannot read {folder / _FILE}: {error}") from None
    if record.format > FORMAT:
        raise BadInput.saying(f"{folder / _FILE} has format {record.format}; upgrade schedchaos")
    return record


def telling_run(path: Path, glob: str | None = None) -> Path:
    """Of a hunt, the last run with such a finding, or else the first run. Else the path itself."""
    runs = runs_under(path) if is_hunt(path) else []
    for run in reversed(runs):
        result = StoredRun(run).result()
        named = (x for x in result.findings if glob == x.check or matches(glob or "", x.signature))
        if any(named if glob else result.violations):
            return run
    return runs[0] if runs else path
