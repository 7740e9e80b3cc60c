"""The log keeps a hunt's clock and record, and shows them on disk, in its memory and on screen."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from chaos.clock import REAL, Clock
from chaos.history.result import Result
from chaos.hunt import memory, progress
from chaos.hunt.shards import Shard
from chaos.hunt.strategy import Strategy
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.store.folder import folder_name, new_folder
from chaos.store.hunt import HuntRecord, write_record

_SAVE_EVERY = 2.0
_MOST_DOUBTS = 20
TEARDOWN = 3.0
"""A hunt stops its clusters this long before its end."""

Phase = Literal["starting", "searching", "explaining", "checking known causes", "ending"]


class Settings(NamedTuple):
    runtime: str
    seed: int
    duration: float
    jobs: int
    shard: Shard
    results: Path
    output: Path
    memory: Path | None
    is_sweep: bool = False
    """A sweep plays only the rounds at points, and ends when it has played them all."""
    speed: int | None = None
    """Without a speed, the hunt chooses its own."""


class Audience(Protocol):
    def say(self, at: float, text: str, style: str = "") -> None: ...
    def show(self, record: HuntRecord, doing: list[str]) -> None: ...
    def finished(self, result: Result) -> None:
        """A run has been stored."""


class HuntLog:
    def __init__(
        self, scenario: Scenario, settings: Settings, audience: Audience, clock: Clock = REAL
    ) -> None:
        self._clock, self._began, self._date = clock, clock.now(), datetime.now(UTC)
        self.settings, self.audience = settings, audience
        self.record = HuntRecord(
            name=scenario.experiment.name,
            target=scenario.target.name,
            runtime=settings.runtime,
            seed=settings.seed,
            date=self._date.isoformat(timespec="seconds"),
            shard=settings.shard,
            is_sweep=settings.is_sweep,
        )
        self.dropped: set[tuple[str, str]] = set()
        """These are the keys of the causes that have turned out to be part of another."""
        self._saved_at = 0.0

    def open(self, strategy: Strategy) -> None:
        """Makes the hunt's folder. Raises BadInput."""
        self._strategy = strategy
        name = folder_name(self._date, self.record.name, self.settings.seed)
        try:
            self.folder = new_folder(self.settings.results / name)
            self._store()
        except OSError as error:
            raise BadInput.saying(f"cannot write {error.filename}: {error.strerror}") from None

    @property
    def elapsed(self) -> float:
        return round(self._clock.now() - self._began, 1)

    @property
    def left(self) -> float:
        return self.settings.duration - self.elapsed

    def say(self, text: str, style: str = "") -> None:
        self.audience.say(self.elapsed, text, style)

    def show(self, doing: list[str]) -> None:
        """Shows what the hunt is doing, and must be called often."""
        self.record.seconds = self.elapsed
        if self.elapsed - self._saved_at > _SAVE_EVERY:
            self.save()
        self.audience.show(self.record, doing)

    def doubt(self, doubts: list[str]) -> None:
        self.record.doubts = list(dict.fromkeys(self.record.doubts + doubts))[:_MOST_DOUBTS]

    def spend(self, phase: Phase, seconds: float) -> None:
        self.record.spent[phase] = round(self.record.spent.get(phase, 0) + seconds, 1)

    def save(self) -> None:
        self.record.seconds = self._saved_at = self.elapsed
        try:
            self._store()
        except (OSError, BadInput) as error:
            self.doubt([f"the hunt could not be stored: {error}"])

    def _store(self) -> None:
        record, knowledge = self.record, self._strategy.knowledge
        self._strategy.points.update(record)
        if not record.is_sweep:
            progress.update(record, knowledge, self._strategy.aim)
            record.single_jobs_left = len(self._strategy.single_jobs.ranked())
        write_record(self.folder, record)
        if self.settings.memory:
            moments, timers = list(knowledge.moments.values()), list(knowledge.timers.values())
            now = memory.Memory(memory.FORMAT, record.target, moments, timers, record.causes)
            memory.keep(self.settings.memory, now, self.dropped)
