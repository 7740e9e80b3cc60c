"""This module guesses that a fault did its harm by landing just after a log line."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from chaos.history.result import FaultResult, Finding, Result
from chaos.search.edits import Steps
from chaos.search.suspects import as_step, made_before, undoing
from chaos.spec import steps as s
from chaos.spec.patterns import Regex
from chaos.spec.target import Target
from chaos.spec.units import Duration
from chaos.store.logs import LogLine
from chaos.store.templates import Templates

_WINDOW = 0.5
_COMMON = 0.5
"""Any fault lands near a line that comes so often a second, so a wait for it adds nothing."""
_MOST_FAULTS, _MOST_LINES = 3, 2
_FOR_WORK = s.Wait(state="running", timeout=Duration.of(10), optional=True)
_Kind = tuple[str, str]
"""A kind of line is a group and a template."""


def logger_name(target: Target) -> str:
    """Returns a name for a wait's `as`, which must not be a name of the target's."""
    names = (f"logger{number or ''}" for number in itertools.count())
    return next(name for name in names if not target.members(name))


def aimed_faults(
    lines: Callable[[], Iterable[LogLine]], target: Target, result: Result, finding: Finding
) -> Iterator[Steps]:
    faults = [each for each in made_before(result, finding) if each.round == finding.round]
    suspects = sorted(faults, key=lambda each: abs(finding.since - each.at))[:_MOST_FAULTS]
    if not suspects:
        return
    counts: Counter[_Kind] = Counter()
    near: dict[float, dict[_Kind, LogLine]] = {fault.at: {} for fault in suspects}
    templates, name = Templates(), logger_name(target)
    for line in lines():
        if line.t >= (result.ready_at or 0) and (template := templates.of(line.text)):
            counts[kind := (target.group_of(line.node), template)] += 1
            for at, before in near.items():
                if at - _WINDOW <= line.t <= at:
                    before[kind] = line
    for fault in suspects:
        rare = [kind for kind in near[fault.at] if counts[kind] <= _COMMON * result.seconds]
        earlier = max((x for x in faults if x.at < fault.at), key=lambda x: x.at, default=None)
        # The last line before the fault is the likeliest to have opened its window.
        for kind in sorted(rare, key=lambda each: -near[fault.at][each].t)[:_MOST_LINES]:
            line = near[fault.at][kind]
            if earlier and earlier.at < line.t:
                yield _after(earlier, line, _aimed(fault, line, kind, line.t - earlier.at, name))
            every = min(result.seconds / counts[kind], 30)
            yield [_FOR_WORK, *_aimed(fault, line, kind, every, name)]


def _aimed(fault: FaultResult, line: LogLine, kind: _Kind, usual_wait: float, name: str) -> Steps:
    step, timeout = as_step(fault), Duration.of(math.ceil(usual_wait * 2 + 10))
    lasted = round(fault.until - fault.at, 1) if fault.until and fault.kind != "do" else 0
    if isinstance(step, s.LastingFault) and step.stays and lasted >= _WINDOW:
        # A later step undid it, and here the settle would do so at once.
        step = replace(step, for_=Duration.of(lasted))
    wait = s.Wait(log=Regex(kind[1]), nodes=kind[0], timeout=timeout)
    if fault.nodes == [line.node] and kind[0] != line.node and fault.kind != "do":
        wait.as_ = step.nodes = name
    return [wait, step]


def _after(earlier: FaultResult, line: LogLine, aimed: Steps) -> Steps:
    step = as_step(earlier)
    if isinstance(step, s.LastingFault) and (earlier.until is None or earlier.until > line.t):
        step = replace(step, for_=None)
    return [s.Sleep(Duration.of(2)), step, *aimed, *undoing([step])]
