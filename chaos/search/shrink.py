"""A shrink leads from a run with a finding to a small experiment that still shows it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from chaos.search import edits
from chaos.search.edits import Steps
from chaos.search.reproduction import Candidate, Question, Quorum
from chaos.spec.steps import Settle
from chaos.spec.units import Rate
from chaos.spec.workload import Mix, Workload


class StartingPoint(NamedTuple):
    """A starting point holds guesses at what shows the finding."""

    purpose: str
    guesses: Iterable[Steps]
    quorum: Quorum


Pass = tuple[str, Callable[[Candidate], Iterable[Candidate]], Quorum]
"""A pass has a purpose, makes smaller candidates, and says what they must reach."""


# A fault less is worth a lower hit rate. Neatness is not, so those passes must not miss at all.
_ANY_HIT = Quorum(1, 2)
EVERY_TIME = Quorum(3, 3)


def shrink(
    starts: Iterable[StartingPoint],
    workload: Workload,
    improved: Callable[[Candidate], None],
    passes: Iterable[Pass] | None = None,
) -> Generator[Question, Candidate | None, Candidate | None]:
    """Tries the starts in turn until one shows the finding, and then makes that one smaller."""
    best = None
    for purpose, guesses, quorum in starts:
        candidates = [Candidate(neat(steps), workload) for steps in guesses]
        if best := (yield Question(purpose, candidates, quorum)):
            break
    if best is None:
        return None
    return (yield from make_smaller(best, _PASSES if passes is None else passes, improved))


def make_smaller(
    best: Candidate, passes: Iterable[Pass], improved: Callable[[Candidate], None]
) -> Generator[Question, Candidate | None, Candidate]:
    improved(best)
    for purpose, make, quorum in passes:
        while smaller := (yield Question(purpose, make(best), quorum)):
            improved(best := smaller)
    return best


def neat(steps: Steps) -> Steps:
    steps = edits.tidy(steps)
    # Every run ends with a settle anyway.
    return steps[:-1] if len(steps) > 1 and isinstance(steps[-1], Settle) else steps


def _by(edit: edits.Edit) -> Callable[[Candidate], Iterator[Candidate]]:
    def make(best: Candidate) -> Iterator[Candidate]:
        for steps in map(neat, edit(best.steps)):
            if steps and steps != best.steps:
                yield best._replace(steps=steps)

    return make


def _thinner(best: Candidate) -> Iterator[Candidate]:
    workload = best.workload
    if workload.rate:
        yield best._replace(workload=workload.turned_off())
        if workload.ops != Mix():
            yield best._replace(workload=replace(workload, ops=Mix()))
        if workload.kinds:
            yield best._replace(workload=replace(workload, kinds={}))
        if workload.rate >= 2:
            yield best._replace(workload=replace(workload, rate=Rate(round(workload.rate / 2, 1))))


FEWER_FAULTS = (
    ("doing it once", _by(edits.no_repeats), EVERY_TIME),
    ("dropping faults", _by(edits.fewer_faults), _ANY_HIT),
)
_PASSES = (
    *FEWER_FAULTS,
    ("dropping other steps", _by(edits.fewer_other_steps), EVERY_TIME),
    ("thinning the workload", _thinner, EVERY_TIME),
    ("shortening times", _by(edits.shorter_times), EVERY_TIME),
    ("repeating less", _by(edits.fewer_repeats), EVERY_TIME),
)
