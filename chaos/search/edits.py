"""These functions make a list of steps smaller. Each yields candidates, the boldest first."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from chaos.spec import steps as s
from chaos.spec.units import Count, Duration

Steps = list[s.Step]
Edit = Callable[[Steps], Iterator[Steps]]
_SHORTEST = 0.5


def fault_count(steps: Steps) -> int:
    """A `repeat` counts once."""
    return sum(isinstance(step, s.Fault) for step in s.walk(steps))


def optional(steps: Steps) -> Steps:
    """Returns steps in which a moment that does not come, or a fault that misses, is no doubt."""

    def eased(step: s.Step) -> s.Step:
        if isinstance(step, s.Parallel):
            return s.Parallel(list(map(optional, step.branches)))
        return replace(step, optional=True) if isinstance(step, s.Wait | s.Fault) else step

    return list(map(eased, steps))


def tidy(steps: Steps) -> Steps:
    """Returns the same steps, without the shells that edits leave."""
    tidied: Steps = []
    for step in (inner for outer in steps for inner in _unwrapped(outer)):
        last = tidied[-1] if tidied else None
        if isinstance(step, s.Sleep) and isinstance(last, s.Sleep):
            low, high = last.for_.low + step.for_.low, last.for_.high + step.for_.high
            tidied[-1] = s.Sleep(Duration(round(low, 3), round(high, 3)))
        elif not (isinstance(step, s.Settle) and isinstance(last, s.Settle)):
            tidied.append(step)
    return tidied


def _unwrapped(step: s.Step) -> Steps:
    if isinstance(step, s.Repeat):
        inner = tidy(step.steps)
        return inner if step.times.high == 1 or not inner else [s.Repeat(step.times, inner)]
    if isinstance(step, s.Parallel):
        branches = [branch for branch in map(tidy, step.branches) if branch]
        busy = [each for each in branches if not all(isinstance(x, s.Sleep) for x in each)]
        branches = busy or branches[:1]
        return (
            [s.Parallel(branches)] if len(branches) > 1 else [x for each in branches for x in each]
        )
    return [step]


def _at_every_depth(edit: Edit, steps: Steps) -> Iterator[Steps]:
    yield from edit(steps)
    for index, step in enumerate(steps):
        variants: list[s.Step] = []
        if isinstance(step, s.Repeat):
            variants = [s.Repeat(step.times, each) for each in _at_every_depth(edit, step.steps)]
        elif isinstance(step, s.Parallel):
            variants = [
                s.Parallel([*step.branches[:lane], each, *step.branches[lane + 1 :]])
                for lane, branch in enumerate(step.branches)
                for each in _at_every_depth(edit, branch)
            ]
        yield from ([*steps[:index], variant, *steps[index + 1 :]] for variant in variants)


def _without_chunks(steps: Steps) -> Iterator[tuple[Steps, Steps]]:
    size = len(steps)
    while size:
        for start in range(0, len(steps), size):
            yield steps[start : start + size], steps[:start] + steps[start + size :]
        size = (size + 1) // 2 if size > 1 else 0


def fewer_faults(steps: Steps) -> Iterator[Steps]:
    def edit(level: Steps) -> Iterator[Steps]:
        yield from (rest for gone, rest in _without_chunks(level) if fault_count(gone))
        for index, step in enumerate(level):
            # Those that follow may depend on the time that it took.
            if isinstance(step, s.LastingFault) and step.for_ and level[index + 1 :]:
                yield [*level[:index], s.Sleep(step.for_), *level[index + 1 :]]

    variants = sorted(_at_every_depth(edit, steps), key=fault_count)
    # Few bugs need no fault at all, so that gets one short try.
    faultless = [each for each in variants if not fault_count(each) and tidy(each)]
    yield from (_repeating(each, lambda times: min(times, 3)) for each in faultless[:1])
    yield from filter(fault_count, variants)


def no_repeats(steps: Steps) -> Iterator[Steps]:
    yield _repeating(steps, lambda times: 1)


def fewer_repeats(steps: Steps) -> Iterator[Steps]:
    yield _repeating(steps, lambda times: (times + 1) // 2)


def _repeating(steps: Steps, change: Callable[[int], int]) -> Steps:
    def changed(step: s.Step) -> s.Step:
        if isinstance(step, s.Repeat):
            return s.Repeat(Count.of(change(step.times.high)), _repeating(step.steps, change))
        if isinstance(step, s.Parallel):
            return s.Parallel([_repeating(branch, change) for branch in step.branches])
        return step

    return list(map(changed, steps))


def fewer_other_steps(steps: Steps) -> Iterator[Steps]:
    def edit(level: Steps) -> Iterator[Steps]:
        for index, step in enumerate(level):
            if not fault_count([step]):
                yield level[:index] + level[index + 1 :]

    return _at_every_depth(edit, steps)


def shorter_times(steps: Steps) -> Iterator[Steps]:
    def edit(level: Steps) -> Iterator[Steps]:
        for index, step in enumerate(level):
            if isinstance(step, s.Sleep | s.LastingFault) and step.for_ and step.for_.high > 1:
                low, high = (
                    max(_SHORTEST, round(end * 0.6, 1)) for end in (step.for_.low, step.for_.high)
                )
                shorter = replace(step, for_=Duration(min(low, step.for_.low), high))
                yield [*level[:index], shorter, *level[index + 1 :]]

    return _at_every_depth(edit, steps)
