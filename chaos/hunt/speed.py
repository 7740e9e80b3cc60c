"""Choosing the fastest speed that a hunt's clusters bear."""

from chaos.hunt import tuning
from chaos.hunt.log import HuntLog


class Speed:
    def __init__(self, log: HuntLog, patience: float) -> None:
        """One that the user gave is never changed."""
        self._log, given = log, log.settings.speed
        most = max(patience / tuning.LEAST_PATIENCE, 1)
        self._choices = [given] if given else [each for each in tuning.SPEEDS if each <= most]
        log.record.speeds = [given or min(tuning.FIRST_SPEED, self._choices[-1])]
        self._played = self._strained = 0.0

    @property
    def current(self) -> int:
        return self._log.record.speeds[-1]

    def note_round(self, speed: int, seconds: float, strained: float) -> None:
        """The two times are the cluster's."""
        if speed != self.current:
            return
        self._played, self._strained = self._played + seconds, self._strained + strained
        if self._played < tuning.STRAIN_WINDOW * speed:
            return
        share, self._played, self._strained = self._strained / self._played, 0, 0
        faster = [each for each in self._choices if each > speed]
        if share > tuning.TOO_STRAINED:
            self.lower(speed, f"the machine did not keep up for {min(share, 1):.0%} of the time")
        elif share < tuning.AT_EASE and faster:
            self._change(faster[0], "the machine keeps up")

    def lower(self, below: int, why: str) -> bool:
        """It never goes back up to `below`. Whether the speed is now under that."""
        self._choices = [each for each in self._choices if each < below] or self._choices[:1]
        if self.current > self._choices[-1]:
            self._log.record.why_slower = why
            self._change(self._choices[-1], why)
        return self.current < below

    def _change(self, speed: int, why: str) -> None:
        self._log.record.speeds.append(speed)
        self._played = self._strained = 0
        self._log.say(f"speed {speed} from now on: {why}", "bold")
