"""Whether the faults of a known cause are enough to account for a finding."""

from typing import NamedTuple

from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.dump import in_words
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
    made, needed = ([_act(x, target) for x in _acts(each, by_stage)] for each in (new, known))
    rest = iter(made)
    return all(any(each.covers(act) for each in (rest if by_stage else made)) for act in needed)


def faults_in_words(steps: Steps, *, by_stage: bool = False) -> str:
    words = (
        f"{step.KIND} {in_words(step.nodes)}" if isinstance(step, s.Fault) else step.KIND
        for step in _acts(steps, by_stage)
    )
    return ", ".join(dict.fromkeys(words))


def effect_on_peers(fault: s.Fault) -> str:
    """To them, a node that is paused is one that is cut off."""
    return effect_on_its_node(fault).replace("paused", "cut")


def effect_on_its_node(fault: s.Fault) -> str:
    """A node that loses one process lives on, and may make up for it at once."""
    return "part" if getattr(fault, "process", None) else fault.EFFECT


def _act(step: s.Step, target: Target) -> _Act:
    if not isinstance(step, s.Fault):
        return _Act(step.KIND, set())
    groups = map(target.group_of, target.victims(step.nodes or "all"))
    return _Act(effect_on_peers(step), set(groups))


def _acts(steps: Steps, with_jobs: bool) -> list[s.Step]:
    kinds = (s.Fault, s.Submit) if with_jobs else s.Fault
    return [step for step in s.walk(steps) if isinstance(step, kinds)]
