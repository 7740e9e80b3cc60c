"""This module tells whether the faults of a known cause are enough to account for a finding."""

from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.dump import in_words
from chaos.spec.kinds import PLAIN
from chaos.spec.target import Target


class _Act(NamedTuple):
    effect: str
    groups: set[str]

    def covers(self, known: "_Act") -> bool:
        return self.effect == known.effect and bool(self.groups & known.groups or not known.groups)


def includes(new: Steps, known: Steps, target: Target, *, by_stage: bool = False) -> bool:
    """Each known fault must have a new one with its effect, that may hit its group.

    `by_stage`, the faults and the submits must also come in the same order.
    """
    made = [_act(step, target, by_kind=True) for step in _acts(new, by_stage)]
    needed = [_act(step, target, by_kind=is_at_a_point(known)) for step in _acts(known, by_stage)]
    rest = iter(made)
    return all(any(each.covers(act) for each in (rest if by_stage else made)) for act in needed)


def is_at_a_point(steps: Steps) -> bool:
    return any(map(s.holding, s.walk(steps)))


def faults_in_words(steps: Steps, *, by_stage: bool = False) -> str:
    def words(step: s.Step) -> str:
        if isinstance(step, s.Submit) and step.kind and is_at_a_point(steps):
            return f"{step.KIND} {step.kind}"
        if isinstance(step, s.Do):
            return f"{step.KIND} {step.operation}"
        return f"{step.KIND} {in_words(step.nodes)}" if isinstance(step, s.Fault) else step.KIND

    return ", ".join(dict.fromkeys(map(words, _acts(steps, by_stage))))


def effect_on_peers(fault: s.Fault) -> str:
    """To its peers, a node that is paused is one that is cut off."""
    return effect_on_its_node(fault).replace("paused", "cut")


def effect_on_its_node(fault: s.Fault) -> str:
    """A node that loses one process lives on, and may make up for it at once."""
    return "part" if getattr(fault, "process", None) else fault.EFFECT


def _act(step: s.Step, target: Target, *, by_kind: bool) -> _Act:
    """Each kind of job has points of its own, at which one symptom may have another cause."""
    if not isinstance(step, s.Fault):
        kind = getattr(step, "kind", None) or PLAIN
        return _Act(step.KIND, {kind} if by_kind else set())
    groups = map(target.group_of, target.victims(step.nodes or "all"))
    return _Act(effect_on_peers(step), set(groups))


def _acts(steps: Steps, with_jobs: bool) -> list[s.Step]:
    kinds = (s.Fault, s.Submit) if with_jobs else s.Fault
    pairs = pairwise([None, *s.walk(steps)])
    return [_on_its_group(step, before) for before, step in pairs if isinstance(step, kinds)]


def _on_its_group(step: s.Step, before: s.Step | None) -> s.Step:
    """A fault at a point names its victim through the wait before it."""
    if not (isinstance(step, s.Fault) and (wait := s.holding(before))):
        return step
    ends = {"": wait.nodes, str(wait.as_): wait.nodes, s.peer_of(str(wait.as_)): wait.to}
    return replace(step, nodes=ends.get(str(step.nodes)) or step.nodes)
