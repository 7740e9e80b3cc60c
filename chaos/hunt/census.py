"""A census lists a job's points: the messages and syncs that come each time, and not at rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chaos.history.points import Message

PASSES = 3
"""So many jobs of each kind are followed, and so many times the cluster is watched at rest."""
_MOST_REPEATS = 6
"""Of a message that comes more often, the first few and the last are points."""


class Point(NamedTuple):
    kind: str
    message: Message
    """The message's ends are groups."""
    nth: int

    def __str__(self) -> str:
        side, node, to, name = self.message
        what = {
            "request": f"{node} sends {to} {name}",
            "reply": f"{to} answers {node} {name}",
            "sync": f"{node} syncs {name}",
        }[side]
        return what + (f" (#{self.nth})" if self.nth > 1 else "")


class Census:
    def __init__(self) -> None:
        self._lives: dict[str, list[list[Message]]] = defaultdict(list)
        self._rests: list[set[Message]] = []

    def note_life(self, kind: str, messages: list[Message]) -> None:
        self._lives[kind].append(messages)

    def note_rest(self, messages: Iterable[Message]) -> None:
        self._rests.append(set(messages))

    @property
    def housekeeping(self) -> set[Message]:
        """Returns what came at every rest. Once is not enough, as an entry hides a point."""
        return set.intersection(*self._rests) if len(self._rests) > 1 else set()

    def points(self, kinds: list[str]) -> Iterator[Point]:
        """What the first kind does, every job may do, so each such point is listed only once."""
        common: Counter[Message] = Counter()
        listed: set[tuple[Message, int]] = set()
        for kind in kinds:
            life = list(self._life(kind))
            counts = Counter({point.message: point.nth for point in life})
            routine = _once_for_each_run(counts, common)
            for point in life:
                is_listed = point.message in common and point[1:] in listed
                if not (is_listed or point.message in routine):
                    listed.add((point.message, point.nth))
                    yield point
            common = common or counts

    def _life(self, kind: str) -> Iterator[Point]:
        lives, housekeeping = self._lives[kind], self.housekeeping
        counts, seen = [Counter(life) for life in lives], Counter[Message]()
        for message in lives[-1] if lives else ():
            seen[message] += 1
            nth, least = seen[message], min(each[message] for each in counts)
            is_chosen = nth == least or nth < min(least, _MOST_REPEATS)
            if is_chosen and message not in housekeeping:
                yield Point(kind, message, nth)


def _once_for_each_run(counts: Counter[Message], common: Counter[Message]) -> set[Message]:
    """A job with three runs sends most of a plain job's messages three times as often."""
    ratios = {each: counts[each] / common[each] for each in counts if each in common}
    for ratio, messages in Counter(ratios.values()).most_common(1):
        if messages > max(len(ratios) / 2, 1):
            return {each for each in ratios if ratios[each] == ratio}
    return set()
