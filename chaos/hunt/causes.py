"""A hunt's findings, sorted into causes, and the doubts that it has yet to clear."""

from collections import Counter
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from chaos.checks.judging.waivers import is_waived
from chaos.history.result import Doubt, Finding, Result
from chaos.hunt.explain import RUNS, WATCH, Circumstances, Explanation
from chaos.hunt.leads import (
    CauseLead,
    DoubtLead,
    FindingLead,
    KnownLead,
    Lead,
    Load,
    is_alike,
    is_the_same,
)
from chaos.hunt.likeness import faults_in_words, includes
from chaos.hunt.log import HuntLog
from chaos.hunt.reproducers import Reproducers
from chaos.hunt.sequence import Writer
from chaos.plan.timeline import least_seconds, unrolled
from chaos.search.edits import Steps, fault_count
from chaos.search.reproduction import Candidate
from chaos.search.shrink import neat
from chaos.search.shrunk import as_handed_over
from chaos.spec.bind import build
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Step
from chaos.spec.workload import Workload
from chaos.store.hunt import Cause

_INQUIRIES = 3
"""A signature gets so many in all: if it did not show again, or if other faults lead to it."""
_OF_THE_SYSTEM = ("wait", "unread", "open", "unaccounted", "unstated", "internal")
"""The kinds of doubt behind which there may be a bug, as there may behind any with a signature."""
_START_AND_SETTLE = 10.0


class Causes:
    def __init__(self, scenario: Scenario, writer: Writer, log: HuntLog, scratch: Path) -> None:
        self._scenario, self._writer, self._scratch = scenario, writer, scratch
        self._log, self._record, self._files = log, log.record, Reproducers(scenario, log)
        self.leads: list[Lead] = []
        self._inquiries: Counter[str] = Counter()
        self._standing_doubts: list[Doubt] = []
        self._unchecked: list[Cause] = []

    def cause_of(self, signature: str) -> Cause | None:
        return next((x for x in self._record.live_causes if signature in x.signatures), None)

    @property
    def known(self) -> list[str]:
        return [signature for cause in self._record.live_causes for signature in cause.signatures]

    def is_known(self, finding: Finding) -> bool:
        return finding.waived or self.cause_of(finding.signature) is not None

    def unexplained(self) -> list[str]:
        """Why a hunt with no finding is still no pass."""
        leads = self.leads
        known = [*self._unchecked, *(x.cause for x in leads if isinstance(x, KnownLead))]
        doubts = [*self._standing_doubts, *(x.doubt for x in leads if isinstance(x, DoubtLead))]
        return [doubt.message for doubt in doubts] + [
            f"an earlier hunt found this, and it may still be there: {cause.signatures[0]}"
            for cause in known
            if not (cause.is_gone or self.cause_of(cause.signatures[0]))
        ]

    # What comes in

    def recall(self, old: Cause) -> None:
        """One that is gone is run too, since a later build may bring it back."""
        signatures = [each for each in old.signatures if self._is_sought(each)]
        if not signatures:
            return
        cause = replace(old, signatures=signatures, file="", text="", run="", found_at=0, spent=0)
        try:
            workload = build(Workload, old.workload) if old.workload else self._scenario.workload
            steps = build(list[Step], old.steps) if old.steps else WATCH
        except BadInput:
            self._unchecked.append(cause)
            return
        seconds = least_seconds(unrolled(steps, 0)) + self._scenario.linger + _START_AND_SETTLE
        self._add(KnownLead(cause, Candidate(steps, workload), self._load(signatures[0]), seconds))

    def note_finding(self, finding: Finding, how: Circumstances, ago: float = 0) -> None:
        log, record, signature = self._log, self._record, finding.signature
        if finding.waived or self._is_waived(signature):
            if signature not in record.waived:
                record.waived.append(signature)
                log.say(f"found {signature}, which is waived", "yellow")
            return
        job = finding.subject if "job" in finding.evidence else ""
        leads = [each for each in self.leads if isinstance(each, FindingLead)]
        cause = self.cause_of(signature)
        firm = (each for each in leads if not each.explanation.is_tentative)
        twin = next((each for each in firm if each.job == (how.run.name, job)), None)
        if cause is None and twin:
            # One job, gone wrong in two ways. A reproducer may show either.
            twin.cause.signatures.append(signature)
            twin.sought.append(signature)
            log.say(f"found {signature}, of the same job", "bold red")
            self.review(twin)
            return
        if cause is None:
            cause = Cause([signature], finding.summary, max(log.elapsed - ago, 0))
            how = self._beside_known_causes(cause, how)
            record.causes = [*(x for x in record.causes if x.key != cause.key), cause]
            log.say(f"found {signature}", "bold red")
        elif cause.hits or any(lead.cause is cause for lead in leads):
            # Its other signatures may only follow from the first.
            if signature != cause.signatures[0] or self._is_accounted_for(signature, how.steps):
                return
            cause = Cause([signature], finding.summary, log.elapsed)
            cause.faults = faults_in_words(how.steps)
        if self._inquiries[title := cause.signatures[0]] < _INQUIRIES:
            self._inquiries[title] += 1
            cause.run, cause.checked, cause.remark = how.run.name, record.date, ""
            explanation = Explanation(
                self._scenario,
                self._writer,
                signature,
                how._replace(steps=neat(how.steps) or WATCH),
                has_a_job=bool(job),
                was_retried="most retries" in finding.evidence,
                is_tentative=not self._is_recorded(cause),
            )
            self._add(FindingLead(cause, explanation, self._load(title), how.seconds, job))

    def _beside_known_causes(self, new: Cause, how: Circumstances) -> Circumstances:
        """A new finding must not cost the memory a reproducer that has yet to be run."""
        known = [*self._unchecked, *(x.cause for x in self.leads if isinstance(x, KnownLead))]
        for cause in known:
            if cause.key == new.key and cause.steps:
                steps = build(list[Step], cause.steps)
                if includes(how.steps, steps, self._scenario.target) or not fault_count(how.steps):
                    return how._replace(steps=steps, sequences=())
                new.faults = faults_in_words(how.steps)
        return how

    def _is_accounted_for(self, signature: str, steps: Steps, but: Cause | None = None) -> bool:
        """Whether the steps have no fault, or have those of a cause with this signature."""
        leads = [each for each in self.leads if isinstance(each, CauseLead)]
        known = [x.best.steps for x in leads if signature in x.sought and x.cause is not but]
        known += [
            build(list[Step], each.steps)
            for each in self._record.live_causes
            if signature in each.signatures and each.steps and each is not but
        ]
        target = self._scenario.target
        return not fault_count(steps) or any(includes(steps, each, target) for each in known)

    def note_doubts(self, doubts: list[Doubt], how: Circumstances) -> None:
        self._log.doubt([doubt.message for doubt in doubts])
        for doubt in doubts:
            followed = [each.doubt for each in self.leads if isinstance(each, DoubtLead)]
            stands = any(is_alike(doubt, each) for each in self._standing_doubts)
            is_new = not (stands or any(is_the_same(doubt, each) for each in followed))
            if is_new and (doubt.signature or doubt.kind in _OF_THE_SYSTEM):
                steps = Candidate(neat(how.steps) or WATCH, self._scenario.workload)
                self._add(DoubtLead(doubt, steps, self._load(doubt.signature or ""), how.seconds))

    def _add(self, lead: Lead) -> None:
        self.leads.append(lead)
        self.review(lead)

    def _load(self, signature: str) -> Load:
        return partial(as_handed_over, self._scenario, signature, self._scratch / "reproducer.yaml")

    def _is_recorded(self, cause: Cause) -> bool:
        return any(each is cause for each in self._record.causes)

    def _is_sought(self, signature: str) -> bool:
        """A run with its check off would only seem to show that it is gone."""
        is_on = self._scenario.checks.settings(signature.partition(" ")[0]) is not None
        return is_on and not self._is_waived(signature)

    def _is_waived(self, signature: str) -> bool:
        return is_waived(signature, self._scenario, self._record.date)

    # What the attempts show

    def review(self, lead: Lead) -> None:
        """Brings the record and the files up to date with a lead, and drops it once it is over."""
        if lead not in self.leads:
            return
        is_over = lead.reproduction.question is None
        if is_over:
            self.leads.remove(lead)
        if isinstance(lead, FindingLead):
            self._review_finding(lead, is_over=is_over)
        elif isinstance(lead, KnownLead) and is_over:
            self._close_known(lead)
        elif isinstance(lead, DoubtLead) and is_over:
            self._standing_doubts += [] if lead.is_cleared else [lead.doubt]
            self._log.say(f"the doubt {'is cleared' if lead.is_cleared else 'stands'}", "magenta")
        self._log.save()

    def _review_finding(self, lead: FindingLead, *, is_over: bool) -> None:
        cause, rate = lead.cause, lead.reproduction.rate(lead.best)
        if lead.explanation.is_tentative and not self._is_a_second_cause(lead):
            if self._is_recorded(cause):
                self._forget(cause)
            return
        if not self._is_recorded(cause):
            self._record.causes.append(cause)
            self._log.say(f"found {cause.signatures[0]}, after other faults", "bold red")
        is_news = (rate.hits, rate.runs) != (cause.hits, cause.runs) and rate.runs >= RUNS
        cause.hits, cause.runs = rate.hits, rate.runs
        if is_over and not lead.explanation.has_shown_again:
            cause.remark = f"it did not show again in {lead.reproduction.attempts} tries"
        self._write(lead)
        if is_news:
            self._log.say(f"{cause.file or cause.signatures[0]} fails {rate.hits} of {rate.runs}")

    def _is_a_second_cause(self, lead: FindingLead) -> bool:
        """A symptom that shows late is often blamed on the wrong round, so it must show again."""
        is_new = not self._is_accounted_for(lead.title, lead.best.steps, but=lead.cause)
        return lead.explanation.has_shown_again and is_new

    def _close_known(self, lead: KnownLead) -> None:
        cause, rate, record = lead.cause, lead.reproduction.rate(lead.best), self._record
        alike = (x for x in record.live_causes if x.faults == cause.faults)
        found = next((each for each in alike if cause.signatures[0] in each.signatures), None)
        if rate.hits and not (found and found.hits):
            if found:
                self._drop(found)
            self._log.say(
                f"{'is back' if cause.is_gone else 'still shows'}: {lead.title}", "bold red"
            )
            cause.hits, cause.runs = cause.hits + rate.hits, cause.runs + rate.runs
            cause.is_gone, cause.checked, cause.remark = False, record.date, ""
            record.causes.append(cause)
            self._write(lead)
        elif rate.runs < lead.tries and not rate.hits:
            self._unchecked.append(cause)
        elif not found:
            cause.is_gone, cause.checked = True, record.date
            record.causes.append(cause)
            self._log.say(f"it no longer shows: {lead.title}", "green")

    def _write(self, lead: CauseLead) -> None:
        cause, run = lead.cause, lead.whole_run
        cause.spent = round(lead.spent, 1)
        if run:
            cause.run = Path(run.path).name
        self._regroup(lead, run)
        checks = run.checks if run else {}
        idle = [name for name, check in checks.items() if check.status == "not exercised"]
        self._files.write(cause, lead.best, idle)

    def _regroup(self, lead: CauseLead, run: Result | None) -> None:
        """All that the run of a reproducer shows is one cause, but for what has its own."""
        cause = lead.cause
        if run is None and lead.shown:
            # Its steps have changed, and what came with the earlier ones may have another cause.
            (earlier, result), lead.shown = lead.shown, None
            cause.signatures = list(lead.sought)
            how = Circumstances(earlier.steps, Path(result.path), (), lead.seconds)
            for finding in result.violations:
                if not self.cause_of(finding.signature):
                    self.note_finding(finding, how)
        for finding in run.violations if run else ():
            other = self.cause_of(finding.signature)
            if other and other is not cause and (not other.hits or other.steps == cause.steps):
                self._drop(other)
                cause.signatures += [
                    each for each in other.signatures if each not in cause.signatures
                ]
            elif other is None:
                cause.signatures.append(finding.signature)

    def _forget(self, cause: Cause) -> None:
        self._files.remove(cause)
        self._log.dropped.add(cause.key)
        self._record.causes = [each for each in self._record.causes if each is not cause]

    def _drop(self, cause: Cause) -> None:
        self._forget(cause)
        self.leads = [
            x for x in self.leads if not (isinstance(x, FindingLead) and x.cause is cause)
        ]
