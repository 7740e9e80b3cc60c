"""The sieve drops the events that would change nothing in a report, which are most of them."""

from bisect import bisect_left
from itertools import accumulate

from chaos.history import events as e
from chaos.history.nodes import NEVER
from chaos.history.result import Finding, Sighting
from chaos.report.stories.cause import trail_of

LIVES = 10
"""Of the jobs of one finding, so many are drawn."""
_LIFE = 60.0
"""For so long before a job went wrong, its life is drawn with our requests and its runs."""
TAIL = 1 / 8
"""The picture of a life goes on beyond its last change, by this share of its length."""
_OF_OUR_JOBS = {e.Asked, e.LedgerPoll}
_UPHEAVALS = {e.FaultBegan, e.FaultEnded, e.NodeUp, e.NodeDown, e.Rebuilt}


class Sieve:
    def __init__(self, findings: list[Finding]) -> None:
        lives = sorted(_life(x, each) for x in findings for each in x.sightings[:LIVES])
        self._starts = [start for start, _ in lives]
        self._ends = list(accumulate((end for _, end in lives), max))
        self._last: dict[tuple[str, str], tuple[str, bool]] = {}
        self._changed_at = NEVER

    def forget(self, now: float) -> None:
        """After a change of roles or of nodes, the same answer means something else."""
        self._last.clear()
        self._changed_at = now

    def passes(self, event: e.Event) -> bool:
        if (kind := type(event)) in _OF_OUR_JOBS:
            # Following every job of ours is most of what folding a history costs.
            after = bisect_left(self._ends, event.t)
            return after < len(self._ends) and self._starts[after] <= event.t
        if kind in _UPHEAVALS:
            self.forget(event.t)
        return not isinstance(event, e.Poll) or self._is_news(event)

    def _is_news(self, poll: e.Poll) -> bool:
        key = poll.node, poll.TOPIC
        answer = poll.outcome, type(poll) is e.LeaderPoll and poll.leads
        is_same = self._last.get(key) == answer
        if poll.start > self._changed_at:
            self._last[key] = answer
        if isinstance(poll, e.JobsPoll):
            return bool(poll.rows or poll.gone or not is_same)
        if isinstance(poll, e.TasksPoll):
            return poll.groups is not None or not is_same
        return isinstance(poll, e.UsagePoll) or not is_same


def _life(finding: Finding, sighting: Sighting) -> tuple[float, float]:
    """Returns the stretch of time that the finding's picture may show."""
    trail = trail_of(finding) if "job" in finding.evidence and sighting.at == finding.at else []
    start = min([sighting.since, *(at for at, _, _ in trail)]) - _LIFE
    return start, sighting.at + (sighting.at - start) * TAIL
