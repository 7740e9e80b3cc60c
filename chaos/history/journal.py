"""The journal is what observers and faults need from a run that is being recorded."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from chaos.clock import Clock
from chaos.history.events import Event
from chaos.history.state import State


class Stopped(Exception):
    """The run must end now. The reason is already on record."""


class Journal(Protocol):
    clock: Clock

    def now(self) -> float: ...

    def record(self, event: Event) -> None:
        """Stamps the event with the time, judges it and has it stored."""

    def locked(self) -> AbstractContextManager[State]:
        """Gives the state. Nobody else records anything until the block ends, so keep it short."""

    def wait(self, condition: Callable[[State], object], timeout: float) -> bool:
        """Returns whether the condition came true in time. Raises Stopped."""

    def sleep_until(self, moment: float) -> None:
        """Sleeps until that moment, or raises Stopped."""

    def abort(self, why: str) -> None:
        """The harness cannot go on, so the run ends with this doubt."""
