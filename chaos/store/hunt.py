"""This module writes and reads hunt.json. The format is stored: only add fields, with defaults."""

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
    """A cause is a group of findings that one reproducer explains."""

    signatures: list[str]
    summary: str
    found_at: float = 0.0
    run: str = ""
    """This names the folder, inside the hunt's, of a run that shows the cause."""
    steps: Any = None
    workload: Any = None
    hits: int = 0
    runs: int = 0
    """The reproducer was run this many times to measure it. 0 means that it is not measured."""
    file: str = ""
    remark: str = ""
    checked: str = ""
    """This is the date of the last hunt that looked for the cause."""
    is_gone: bool = False
    spent: float = 0.0
    """This hunt spent so many seconds of cluster time on reproducing the cause."""
    text: str = ""
    """This is the whole text of the reproducer's file, which is outside the hunt's folder."""
    faults: str = ""
    """If an earlier cause has the same signature, this names the faults that set this one apart."""
    speed: int = 1
    """This is the lowest speed at which the cause has shown. Above 1, the cause is only a doubt."""

    @property
    def key(self) -> tuple[str, str]:
        return self.signatures[0], self.faults


class MomentRow(msgspec.Struct):
    words: str
    comes: str
    """This says in words how often the moment comes, or after which faults."""
    tried: int
    choices: int = msgspec.field(name="blows")
    """This counts the faults to try at the moment. It is 0 if the moment is not worth aiming at."""
    window: float = 0.0


class PointOutcome(msgspec.Struct):
    """Records what one fault did at one point."""

    status: Literal["untried", "pass", "fail", "waived", "inconclusive"]
    said: str = ""
    signatures: list[str] = []


class PointRow(msgspec.Struct):
    kind: str
    """This is the kind of the job in whose life the point lies."""
    words: str
    side: str
    node: str
    to: str
    name: str
    nth: int
    outcomes: dict[str, PointOutcome]
    """This maps each fault to what it did at the point."""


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
    """The last round of the search ended this many seconds into the hunt."""
    exit: int | None = None
    """The exit status is None while the hunt goes on, and stays None if the hunt is killed."""
    why_no_search: str = ""
    rounds: dict[str, int] = {}
    """This counts the rounds of each kind."""
    single_jobs_left: int = 0
    """This many single-job rounds were worth playing, and have not been played."""
    missed: int = 0
    """This many aimed rounds did not meet their moment."""
    unsound: int = 0
    """This many rounds raised a doubt or were broken off."""
    doubts: list[str] = []
    causes: list[Cause] = []
    waived: list[str] = []
    waived_after: dict[str, list[str]] = {}
    """This maps each waived signature to the different faults that led to it."""
    moments: list[MomentRow] = []
    discoveries: list[float] = []
    """Each new moment adds the time, in seconds into the hunt, at which it was first seen."""
    timers: list[str] = []
    spent: dict[str, float] = {}
    """This sums the seconds of all the hunt's clusters, by what they were doing."""
    is_sweep: bool = False
    points: list[PointRow] = []
    """The points of each kind of job are in the order of that job's life."""
    aimed_at_points: int = 0
    landed_on_points: int = 0
    unread: list[str] = []
    """Each entry names a link whose traffic gave no points, and says what the link carried."""
    at_rest: list[str] = []
    """These messages and syncs are no points, since a cluster with no job makes them too."""
    irregular: list[str] = []
    """These messages came for only some jobs, and so are no points."""
    like_our_reads: list[str] = []
    """These messages of a spare node are no points, as our own reads may have caused them."""
    speeds: list[int] = []
    """These are the speeds of the hunt's clusters, in the order in which the hunt chose them."""
    why_slower: str = ""
    """This says why the hunt last lowered its speed."""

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
    """Returns a hunt's last run with a finding that matches `glob`, or else its first run.

    Without a glob any violation counts. A path that holds no runs of a hunt is returned as it is.
    """
    runs = runs_under(path) if is_hunt(path) else []
    for run in reversed(runs):
        result = StoredRun(run).result()
        named = (x for x in result.findings if glob == x.check or matches(glob or "", x.signature))
        if any(named if glob else result.violations):
            return run
    return runs[0] if runs else path
