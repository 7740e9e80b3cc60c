"""A census lists a job's points: the messages and syncs that come each time, and not at rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chaos.history.points import Message

PASSES = 3
"""So many jobs of each kind are followed, and so many times the cluster is watched at rest."""
ANY_WORD = "…"
"""In a point's name, this stands for a word that differs from job to job."""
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

    def irregular(self, kinds: list[str]) -> set[Message]:
        """Returns what came for only some jobs of a kind, and never at rest."""
        lives = [[set(life) for life in self._alike_lives(kind)] for kind in kinds]
        some = {x for each in lives if each for x in set.union(*each) - set.intersection(*each)}
        return some.difference(*self._rests, (point.message for point in self.points(kinds)))

    def idle_answers_that_may_bring_the_job(self, kind: str, workers: set[str]) -> list[Message]:
        """A worker whose first point is a request has heard of the job by something unlisted."""
        theirs = (x.message for x in self._life(kind) if {x.message.node, x.message.to} & workers)
        if (first := next(theirs, None)) and first.side == "request" and first.node in workers:
            return sorted(x for x in self.housekeeping if (x.side, x.node) == ("reply", first.node))
        return []

    def _alike_lives(self, kind: str) -> list[list[Message]]:
        """Masks a word that differs between the lives, such as an id that has no digit."""
        lives = self._lives[kind]
        names = [set(life) for life in lives]
        varying = [each - set.intersection(*names) - self.housekeeping for each in names]
        shared = _shared_shapes(varying) - _shared_shapes(
            [x - self.housekeeping for x in self._rests]
        )

        def masked(message: Message, among: set[Message]) -> Message:
            shapes = _shapes(message) if message in among else ()
            return next((each for each in shapes if each in shared), message)

        return [[masked(x, own) for x in life] for life, own in zip(lives, varying, strict=True)]

    def _life(self, kind: str) -> Iterator[Point]:
        lives, housekeeping = self._alike_lives(kind), self.housekeeping
        counts, seen = [Counter(life) for life in lives], Counter[Message]()
        for message in lives[-1] if lives else ():
            seen[message] += 1
            nth, least = seen[message], min(each[message] for each in counts)
            is_chosen = nth == least or nth < min(least, _MOST_REPEATS)
            if is_chosen and message not in housekeeping:
                yield Point(kind, message, nth)


def _shapes(message: Message) -> Iterator[Message]:
    """Yields the message with each word but its verb masked in turn."""
    name = message.name
    for word in list(re.finditer(r"[\w*]+", name))[1:]:
        yield message._replace(name=name[: word.start()] + ANY_WORD + name[word.end() :])


def _shared_shapes(sets: list[set[Message]]) -> set[Message]:
    shapes = [{shape for message in each for shape in _shapes(message)} for each in sets]
    return set.intersection(*shapes) if len(shapes) > 1 else set()


def _once_for_each_run(counts: Counter[Message], common: Counter[Message]) -> set[Message]:
    """A job with three runs sends most of a plain job's messages three times as often."""
    ratios = {each: counts[each] / common[each] for each in counts if each in common}
    for ratio, messages in Counter(ratios.values()).most_common(1):
        if messages > max(len(ratios) / 2, 1):
            return {each for each in ratios if ratios[each] == ratio}
    return set()
