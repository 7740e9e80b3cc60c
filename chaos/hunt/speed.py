"""This module chooses the fastest speed that a hunt's clusters bear."""

from chaos.hunt import tuning
from chaos.hunt.log import HuntLog


class Speed:
    def __init__(self, log: HuntLog, patience: float) -> None:
        """A speed that the user gave is never changed."""
        self._log, given = log, log.settings.speed
        most = max(patience / tuning.LEAST_PATIENCE, 1)
        self._choices = [given] if given else [each for each in tuning.SPEEDS if each <= most]
        log.record.speeds = [given or min(tuning.FIRST_SPEED, self._choices[-1])]
        self._played = self._strained = 0.0
        self._windows_at_ease, self._windows_needed = 0, 1

    @property
    def current(self) -> int:
        return self._log.record.speeds[-1]

    def note_round(self, speed: int, seconds: float, strained: float) -> None:
        """Both `seconds` and `strained` are in the cluster's time."""
        if speed != self.current:
            return
        self._played, self._strained = self._played + seconds, self._strained + strained
        if self._played < tuning.STRAIN_WINDOW * speed:
            return
        share, self._played, self._strained = self._strained / self._played, 0, 0
        self._windows_at_ease = self._windows_at_ease + 1 if share < tuning.AT_EASE else 0
        slower = [each for each in self._choices if each < speed]
        faster = [each for each in self._choices if each > speed]
        if share > tuning.TOO_STRAINED and slower:
            # The strain may have come from outside, so a speed is tried again, ever more seldom.
            self._windows_needed *= 3
            why = f"the machine did not keep up for {min(share, 1):.0%} of the time"
            self._change(slower[-1], why)
        elif faster and self._windows_at_ease >= self._windows_needed:
            self._change(faster[0], "the machine keeps up")

    def rule_out(self, speed: int, why: str) -> bool:
        """Never goes back to that speed, and returns whether the hunt is now slower."""
        self._choices = [each for each in self._choices if each < speed] or self._choices[:1]
        if self.current > self._choices[-1]:
            self._change(self._choices[-1], why)
        return self.current < speed

    def _change(self, speed: int, why: str) -> None:
        record = self._log.record
        record.why_slower = why if speed < self.current else record.why_slower
        record.speeds.append(speed)
        self._played = self._strained = self._windows_at_ease = 0
        self._log.say(f"speed {speed} from now on: {why}", "bold")
