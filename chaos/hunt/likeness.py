"""Whether the faults of a known cause are enough to account for a finding."""

from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.dump import in_words
from chaos.spec.target import Target

_ALIKE = {"paused": "cut"}
"""To its peers, a node that is paused is one that is cut off."""


def includes(steps: Steps, known: Steps, target: Target) -> bool:
    """Each known fault must have one among the steps with its effect, that may hit its group."""
    made = _effects(steps, target)
    return all(
        any(effect == other and (groups & others or not groups) for other, others in made)
        for effect, groups in _effects(known, target)
    )


def faults_in_words(steps: Steps) -> str:
    return ", ".join(dict.fromkeys(f"{x.KIND} {in_words(x.nodes)}" for x in _faults(steps)))


def _effects(steps: Steps, target: Target) -> list[tuple[str, set[str]]]:
    return [
        (
            _ALIKE.get(fault.EFFECT, fault.EFFECT),
            set(map(target.group_of, target.victims(fault.nodes or "all"))),
        )
        for fault in _faults(steps)
    ]


def _faults(steps: Steps) -> list[s.Fault]:
    return [step for step in s.walk(steps) if isinstance(step, s.Fault)]
