"""This module learns the kinds of line that a run logged while nothing went wrong."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from chaos.history.result import Result
from chaos.spec.text import plural
from chaos.store.templates import Templates

_MOST_SHAPES = 100_000
_WITHOUT_HEX = str.maketrans("", "", "0123456789abcdef")
_MARGIN = 1.0
"""What goes wrong is logged a little before a read shows it."""


class HealthyTime:
    """Healthy time is before the first fault, and in rounds with no finding and no doubt."""

    def __init__(self, result: Result) -> None:
        sightings = [each for finding in result.findings for each in finding.sightings]
        troubles = [t for each in sightings for t in (each.since, each.at)]
        troubles = sorted(troubles + [doubt.at for doubt in result.doubt_details if doubt.at])
        # Past its last recorded sighting, a finding may have shown in any round.
        known_until = min(
            (x.sightings[-1].at for x in result.findings if x.count > len(x.sightings)),
            default=result.seconds,
        )
        starts = {fault.round: fault.at for fault in reversed(result.faults) if fault.round}
        rounds = [
            (start, end)
            for start, end in pairwise([*sorted(starts.values()), result.seconds])
            if end <= known_until and bisect_left(troubles, start) == bisect_right(troubles, end)
        ]
        first = [fault.at for fault in result.faults[:1]] + [t - _MARGIN for t in troubles[:1]]
        self._edges = [t for span in [(0, max(min(first, default=0), 0)), *rounds] for t in span]
        self.unlike = "before the first fault"
        """This ends the sentence "no line like it was logged"."""
        if rounds:
            self.unlike = f"in {plural(len(rounds), 'healthy round')}"

    def includes(self, t: float) -> bool:
        return bisect_right(self._edges, t) % 2 == 1


class UsualLines:
    """These are the usual lines of one group of nodes."""

    def __init__(self) -> None:
        self._templates = Templates()
        self._kinds: dict[str, str | None] = {}
        self._usual: set[str | None] = {None}

    def kind_of(self, text: str) -> str | None:
        # Mining a line is slow, and most lines differ only by their numbers and ids.
        shape = text[:300].translate(_WITHOUT_HEX)
        if shape not in self._kinds:
            if len(self._kinds) >= _MOST_SHAPES:
                return None
            self._kinds[shape] = self._templates.of(text)
        return self._kinds[shape]

    def learn(self, text: str) -> None:
        self._usual.add(self.kind_of(text))

    def is_usual(self, kind: str | None) -> bool:
        return kind in self._usual
