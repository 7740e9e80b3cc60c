"""The doubts that point at the system. A hunt cannot pass until it has cleared them."""

from collections.abc import Callable

from chaos.history.result import Doubt
from chaos.hunt.explain import Circumstances
from chaos.hunt.leads import DoubtLead, Leads, Load, is_alike, is_the_same
from chaos.hunt.log import HuntLog

_OF_THE_SYSTEM = ("wait", "unread", "open", "unaccounted", "unstated", "internal")
"""The kinds of doubt behind which there may be a bug, as there may behind any with a signature."""


class Doubts:
    def __init__(self, leads: Leads, log: HuntLog, loader: Callable[[str], Load]) -> None:
        self._leads, self._log, self._loader = leads, log, loader
        self._standing: list[Doubt] = []

    @property
    def _followed(self) -> list[Doubt]:
        return [lead.doubt for lead in self._leads.of(DoubtLead)]

    def unexplained(self) -> list[str]:
        return [doubt.message for doubt in (*self._standing, *self._followed)]

    def note(self, doubts: list[Doubt], how: Circumstances) -> None:
        self._log.doubt([doubt.message for doubt in doubts])
        for doubt in doubts:
            stands = any(is_alike(doubt, each) for each in self._standing)
            is_new = not (stands or any(is_the_same(doubt, each) for each in self._followed))
            if is_new and (doubt.signature or doubt.kind in _OF_THE_SYSTEM):
                load = self._loader(doubt.signature or "")
                self._leads.add(DoubtLead(doubt, how.neat_guess, load, how.seconds), self._review)

    def _review(self, lead: DoubtLead) -> None:
        if lead.is_over:
            self._standing += [] if lead.is_cleared else [lead.doubt]
            self._log.say(f"the doubt {'is cleared' if lead.is_cleared else 'stands'}", "magenta")
