"""The symptoms that came to a doubt, and not to a finding, are grouped here by signature."""

from collections import Counter

from chaos.checks.symptoms.rule import Case, Ruling
from chaos.history.result import Doubt


class DoubtedSymptoms:
    def __init__(self) -> None:
        self._doubts: dict[str, dict[tuple[str, float], Doubt]] = {}
        """Doubts are kept by signature, and then by subject and the time at which it went wrong."""
        self.total = 0

    def note(self, signature: str, case: Case, ruling: Ruling, now: float) -> None:
        """A case's latest ruling replaces its earlier ones, and a finding takes its doubt back."""
        symptom = case.symptom
        key = symptom.subject, now if case.since is None else case.since
        doubts = self._doubts.setdefault(signature, {})
        earlier = doubts.pop(key, None)
        self.total += (ruling.doubt is not None) - (earlier is not None)
        if ruling.doubt:
            at, job = earlier.at if earlier else now, symptom.job.title if symptom.job else None
            doubts[key] = Doubt(
                ruling.doubt, ruling.message, at, symptom.node, job, None, signature
            )

    @property
    def counts(self) -> Counter[str]:
        return +Counter({signature: len(each) for signature, each in self._doubts.items()})

    def first_of_each(self, since: float = 0.0) -> list[Doubt]:
        """Returns the first doubt of each kind for each signature."""
        first: dict[tuple[str, str], Doubt] = {}
        for signature, doubts in self._doubts.items():
            for doubt in sorted(doubts.values(), key=lambda each: each.at):
                if doubt.at >= since:
                    first.setdefault((signature, doubt.kind), doubt)
        return list(first.values())
