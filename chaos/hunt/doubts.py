"""A hunt cannot pass until it has cleared the doubts that point at the system."""

from collections.abc import Callable

from chaos.history.result import Doubt, Result
from chaos.hunt.explain import Circumstances
from chaos.hunt.leads import DoubtLead, Leads, Load, is_alike, is_the_same
from chaos.hunt.log import HuntLog

_OF_THE_SYSTEM = ("wait", "unread", "open", "unaccounted", "unstated", "internal")
"""A bug may lie behind a doubt of these kinds, as it may behind any doubt with a signature."""


class Doubts:
    def __init__(self, leads: Leads, log: HuntLog, loader: Callable[[str], Load]) -> None:
        self._leads, self._log, self._loader = leads, log, loader
        self._standing: list[Doubt] = []
        self._lacking: list[str] | None = None
        """No run so far has given these checks anything to judge."""

    @property
    def _followed(self) -> list[Doubt]:
        return [lead.doubt for lead in self._leads.of(DoubtLead)]

    def unexplained(self) -> list[str]:
        doubts = [*self._standing, *self._followed]
        return [doubt.message for doubt in doubts] + (self._lacking or [])

    def note_unexercised(self, result: Result, *, had_the_workload: bool) -> None:
        """Another run may make up for what one lacked, but not for a job that it saw go wrong."""
        doubts = [each for each in result.doubt_details if each.kind == "unexercised"]
        self._standing += [each for each in doubts if each.job]
        if had_the_workload:
            lacking = [each.message for each in doubts if not each.job]
            so_far = lacking if self._lacking is None else self._lacking
            self._lacking = [each for each in so_far if each in lacking]

    def note(self, doubts: list[Doubt], how: Circumstances) -> None:
        self._log.doubt([doubt.message for doubt in doubts])
        for doubt in doubts:
            stands = any(is_alike(doubt, each) for each in self._standing)
            is_new = not (stands or any(is_the_same(doubt, each) for each in self._followed))
            if is_new and (doubt.signature or doubt.kind in _OF_THE_SYSTEM):
                load = self._loader(doubt.signature or "")
                self._leads.add(DoubtLead(doubt, how, load), self._review)

    def _review(self, lead: DoubtLead) -> None:
        if lead.is_over:
            self._standing += [] if lead.is_cleared else [lead.doubt]
            self._log.say(f"the doubt {'is cleared' if lead.is_cleared else 'stands'}", "magenta")
