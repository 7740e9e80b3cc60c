"""The findings of a hunt, sorted into causes."""

from collections import Counter

from chaos.history.result import Finding
from chaos.hunt.explain import Lead
from chaos.hunt.logbook import Logbook
from chaos.hunt.probe import Probe
from chaos.search.edits import Steps
from chaos.spec.dump import to_data
from chaos.store.hunt import Cause

_ATTEMPTS = 3
"""To get a reproducer for one cause."""


class Casebook:
    def __init__(self, book: Logbook) -> None:
        self._book, self._record = book, book.record
        self.leads: list[Lead] = []
        self._attempts: Counter[str] = Counter()

    def cause_of(self, signature: str) -> Cause | None:
        return next((x for x in self._record.live_causes if signature in x.signatures), None)

    def is_known(self, finding: Finding) -> bool:
        """Whether nothing more is to be had from it."""
        cause = self.cause_of(finding.signature)
        return finding.waived or bool(
            cause and (cause.runs or self._attempts[cause.signatures[0]] >= _ATTEMPTS)
        )

    def note(
        self,
        finding: Finding,
        run: str,
        steps: Steps | None,
        probes: tuple[Probe, ...] = (),
        seconds: float = 60,
        ago: float = 0,
    ) -> None:
        """`steps` are a first guess at its reproducer, and `seconds` how long they take."""
        book, record, signature = self._book, self._record, finding.signature
        if finding.waived:
            if signature not in record.waived:
                record.waived.append(signature)
                book.say(f"found {signature}, which is waived", "yellow")
            return
        job = finding.subject if "job" in finding.evidence else ""
        cause = self.cause_of(signature)
        twins = [
            each.cause for each in self.leads if job and (each.cause.run, each.job) == (run, job)
        ]
        if cause is None and twins:
            # One job, gone wrong in two ways. A reproducer may show either.
            (cause := twins[0]).signatures.append(signature)
            book.say(f"found {signature}, of the same job", "bold red")
        elif cause is None:
            found_at = max(book.elapsed - ago, 0)
            cause = Cause([signature], finding.summary, found_at, checked=record.date)
            record.causes = [*(x for x in record.causes if signature not in x.signatures), cause]
            book.say(f"found {signature}", "bold red")
        if not self.is_known(finding) and all(each.cause is not cause for each in self.leads):
            cause.steps, cause.run = to_data(steps), run
            self.leads.append(Lead(cause, probes, seconds, "most retries" in finding.evidence, job))
            book.save()

    def next_lead(self) -> Lead | None:
        lead = self.leads.pop(0) if self.leads else None
        if lead:
            self._attempts[lead.cause.signatures[0]] += 1
        return lead

    def absorb(self, cause: Cause) -> Cause:
        """Joins what its reproducer explains into one cause, and returns that."""
        others = [each for each in self._record.live_causes if each is not cause]
        twin = next((each for each in others if each.runs and each.steps == cause.steps), None)
        if twin:
            twin.signatures = list(dict.fromkeys(twin.signatures + cause.signatures))
        explained = [x for x in others if not x.runs and x.signatures[0] in cause.signatures]
        spent = [*explained, *[cause] * bool(twin)]
        self._record.causes = [x for x in self._record.causes if not any(x is y for y in spent)]
        self.leads = [lead for lead in self.leads if not any(lead.cause is x for x in spent)]
        return twin or cause
