"""One hunt, from an empty folder to its causes. It searches, and stops to explain each finding."""

from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from chaos.checks.judging.waivers import is_waived
from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION
from chaos.hunt import memory
from chaos.hunt.aim import is_ours
from chaos.hunt.atlas import Atlas
from chaos.hunt.casebook import Casebook
from chaos.hunt.explain import Explainer, Explanation, Lead
from chaos.hunt.logbook import Logbook
from chaos.hunt.preparing import menu_for, patience_of
from chaos.hunt.search import Search
from chaos.hunt.strategy import Strategy
from chaos.run.interruption import Interruption
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.store.hunt import Cause


class Hunt:
    def __init__(self, scenario: Scenario, book: Logbook, caught: Interruption) -> None:
        """Raises BadInput or ClusterError before anything is started."""
        self._book, self._caught, settings = book, caught, book.settings
        self._scenario = scenario
        self._recalled = memory.recall(settings.memory, scenario.target.name)
        atlas = Atlas(book.record.date, patience_of(scenario))
        memory.restore(self._recalled, atlas)
        menu = menu_for(scenario, settings.runtime)
        self._strategy = Strategy(
            scenario, menu, atlas, settings.seed, settings.shard, settings.duration
        )
        book.open(self._strategy)
        self._casebook = Casebook(book)
        # A stored run says in its soak which faults its cluster had to be prepared for.
        soak = scenario.experiment.soak or menu.soak(atlas.patience, settings.duration)
        self._search = Search(
            scenario.changed(soak=soak), self._strategy, self._casebook, book, caught
        )
        self._explainer = Explainer(scenario, self._strategy.writer, book, caught)

    def run(self) -> None:
        with closing(self._search):
            for old in self._recalled.causes:
                if not old.is_gone and is_ours(self._book.settings.shard, old.signatures[0]):
                    self._check_old_cause(old)
            self._explain_leads()
            while self._search.may_go_on:
                self._search.look_for_leads()
                self._explain_leads()
        self._book.record.exit = self._status()
        self._book.save()

    def _status(self) -> int:
        record, rounds = self._book.record, sum(self._book.record.rounds.values())
        if self._caught.number:
            record.why_no_search = f"the hunt was interrupted by {self._caught.name}"
        elif not self._strategy.has_struck:
            record.why_no_search = record.why_no_search or self._search.why_nothing_struck
        elif record.unsound > rounds / 2:
            record.why_no_search = f"{record.unsound} of its {rounds} rounds raised a doubt"
        if record.live_causes:
            return VIOLATION
        return INCONCLUSIVE if record.why_no_search else PASS

    def _check_old_cause(self, old: Cause) -> None:
        """A hunt steers clear of what it has tried, so it must check what it found there."""
        book, record = self._book, self._book.record
        signatures = [x for x in old.signatures if not is_waived(x, self._scenario, record.date)]
        if not signatures or self._casebook.cause_of(signatures[0]):
            return
        cause = replace(
            old, signatures=signatures, checked=record.date, file="", run="", found_at=0
        )
        record.causes.append(cause)
        book.say(f"checking on {signatures[0]}", "bold")
        if cause.runs:
            outcome = self._hand_over(cause, self._explainer.check_again(cause, book.left))
        else:
            outcome = self._explain(Lead(cause))
        if outcome.is_there is None:
            record.causes.remove(cause)
            book.doubt([f"an earlier hunt found this, and it may still be there: {signatures[0]}"])
        elif not outcome.is_there:
            cause.is_gone = True
            book.say("it no longer shows", "green")

    def _note_strays(self) -> None:
        book, strays = self._book, self._explainer.strays
        while strays:
            signature, steps, result = strays.pop(0)
            finding = next(each for each in result.findings if each.signature == signature)
            finding.waived = is_waived(signature, self._scenario, book.record.date)
            if not self._casebook.cause_of(signature):
                book.audience.finished(result)
                self._casebook.note(finding, Path(result.path).name, steps)

    def _explain_leads(self) -> None:
        while not self._caught.number and (lead := self._casebook.next_lead()):
            self._explain(lead)

    def _explain(self, lead: Lead) -> Explanation:
        settings = self._book.settings
        budget = min(self._book.left, max(40 * lead.seconds / settings.jobs, settings.duration / 8))
        self._book.say(f"explaining {lead.cause.signatures[0]}", "bold")
        try:
            outcome = self._explainer.explain(lead, budget)
        except BadInput as error:  # The rest of the night is still worth having.
            lead.cause.remark, outcome = str(error), Explanation(is_there=True)
        return self._hand_over(lead.cause, outcome)

    def _hand_over(self, cause: Cause, outcome: Explanation) -> Explanation:
        if shown := outcome.run:
            self._book.audience.finished(shown)
            cause = self._casebook.absorb(cause)
            try:
                self._explainer.write(cause, shown, self._book.settings.output)
                self._book.say(f"wrote {cause.file}", "bold")
            except OSError as error:
                cause.remark = f"cannot write in {self._book.settings.output}: {error.strerror}"
        if cause.remark:
            self._book.say(f"no reproducer: {cause.remark}", "magenta")
        self._note_strays()
        self._book.save()
        return outcome
