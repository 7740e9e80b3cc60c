"""The right to lead, as numbered files in a shared folder.

Whoever created the highest number leads. Nobody holds a lock, so a paused leader blocks no one, and
safety needs no clock: the heartbeat only tells the standby when a takeover is worth trying.
"""

import contextlib
import os
from pathlib import Path

from minisched import bugs


class Lease:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def pulse(self) -> tuple[int, int]:
        """The current epoch (0 if none) and its last heartbeat."""
        epoch = max(self._epochs(), default=0)
        try:
            return epoch, (self._folder / str(epoch)).stat().st_mtime_ns
        except FileNotFoundError:
            return epoch, 0

    def claim(self, epoch: int) -> bool:
        try:
            (self._folder / str(epoch)).touch(exist_ok=False)
        except FileExistsError:
            return False
        for old in self._epochs():
            if old < epoch:
                (self._folder / str(old)).unlink(missing_ok=True)
        # A claimant that slept through later epochs can create a number that was cleared away.
        return self.holds(epoch)

    def renew(self, epoch: int) -> None:
        # A timestamp needs no space, so a full disk does not depose the leader.
        with contextlib.suppress(FileNotFoundError):
            os.utime(self._folder / str(epoch))

    def holds(self, epoch: int) -> bool:
        if bugs.on("no-fencing"):
            return True
        return max(self._epochs(), default=0) == epoch

    def _epochs(self) -> list[int]:
        return [int(name) for name in os.listdir(self._folder) if name.isdecimal()]
