"""This module sorts a hunt's findings into causes."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from chaos.checks.judging.waivers import is_waived
from chaos.history.result import Finding, Result
from chaos.hunt.explain import RUNS, WATCH, Circumstances, Explanation
from chaos.hunt.leads import CauseLead, FindingLead, KnownLead, Leads, Load
from chaos.hunt.likeness import faults_in_words, includes, is_at_a_point
from chaos.hunt.log import HuntLog
from chaos.hunt.reproducers import Reproducers
from chaos.hunt.sequence import Writer
from chaos.hunt.waived import Waived
from chaos.plan.timeline import least_seconds, unrolled
from chaos.search.edits import fault_count
from chaos.search.reproduction import Candidate
from chaos.spec.bind import build
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Step
from chaos.spec.workload import Workload
from chaos.store.hunt import Cause

_INQUIRIES = 3
"""A signature gets so many inquiries, if it did not show again or other faults lead to it."""
_START_AND_SETTLE = 10.0


class Causes:
    def __init__(
        self,
        scenario: Scenario,
        writer: Writer,
        leads: Leads,
        log: HuntLog,
        loader: Callable[[str], Load],
    ) -> None:
        self._scenario, self._writer, self._leads, self._load = scenario, writer, leads, loader
        self._log, self._record, self._files = log, log.record, Reproducers(scenario, log)
        self._waived = Waived(scenario.target, log)
        self._inquiries: Counter[str] = Counter()
        self._unchecked: list[Cause] = []

    def cause_of(self, signature: str) -> Cause | None:
        return next((x for x in self._record.live_causes if signature in x.signatures), None)

    @property
    def known(self) -> list[str]:
        return [signature for cause in self._record.live_causes for signature in cause.signatures]

    def is_known(self, finding: Finding) -> bool:
        return finding.waived or self.cause_of(finding.signature) is not None

    def unexplained(self) -> list[str]:
        return [
            f"an earlier hunt found this, and it may still be there: {cause.signatures[0]}"
            for cause in self._yet_to_check
            if not (cause.is_gone or self.cause_of(cause.signatures[0]))
        ] + [
            f"this has shown only at speed {cause.speed}: {cause.signatures[0]}"
            for cause in self._record.live_causes
            if cause.speed > 1
        ]

    @property
    def _yet_to_check(self) -> list[Cause]:
        return [*self._unchecked, *(lead.cause for lead in self._leads.of(KnownLead))]

    # What comes in

    def recall(self, old: Cause) -> None:
        """A cause that is gone is run too, since a later build may bring it back."""
        signatures = [each for each in old.signatures if self._is_sought(each)]
        if not signatures:
            return
        cause = replace(old, signatures=signatures, file="", text="", run="", found_at=0, spent=0)
        reproducer = self._reproducer_of(old)
        seconds = least_seconds(unrolled(reproducer.steps, 0)) + self._scenario.linger
        load = self._load(signatures[0])
        lead = KnownLead(cause, reproducer, load, seconds + _START_AND_SETTLE)
        self._leads.add(lead, self._review_known)

    def _reproducer_of(self, cause: Cause) -> Candidate:
        workload = build(Workload, cause.workload) if cause.workload else self._scenario.workload
        return Candidate(build(list[Step], cause.steps) if cause.steps else WATCH, workload)

    def note_finding(self, finding: Finding, how: Circumstances, ago: float = 0) -> None:
        log, record, signature = self._log, self._record, finding.signature
        if finding.waived or self._is_waived(signature):
            self._waived.note(signature, how.steps)
            return
        job = finding.subject if "job" in finding.evidence else ""
        leads = self._leads.of(FindingLead)
        cause = self.cause_of(signature)
        if cause:
            cause.speed = min(cause.speed, how.speed)
        firm = (each for each in leads if not each.explanation.is_tentative)
        twin = next((each for each in firm if each.job == (how.run.name, job)), None)
        if twin and (cause is None or how.is_exact) and signature not in twin.sought:
            # One job, gone wrong in two ways. A reproducer may show either.
            twin.cause.signatures.append(signature)
            twin.sought.append(signature)
            log.say(f"found {signature}, of the same job", "bold red")
            self._leads.review(twin)
            return
        if cause is None:
            cause = Cause(
                [signature], finding.summary, max(log.elapsed - ago / how.speed, 0), speed=how.speed
            )
            how = self._beside_known_causes(cause, how)
            record.causes = [*(x for x in record.causes if x.key != cause.key), cause]
            log.say(f"found {signature}", "bold red")
        elif cause.hits or any(lead.cause is cause for lead in leads):
            # Its other signatures may only follow from the first.
            may_follow = signature != cause.signatures[0] and not how.is_exact
            if may_follow or self._is_accounted_for(signature, how.guess, job):
                return
            cause = Cause([signature], finding.summary, log.elapsed, speed=how.speed)
            cause.faults = faults_in_words(how.steps, by_stage=_has_a_stage(how.guess, job))
            if how.is_exact:
                # Nothing else went on in its round, so it need not show again to count.
                record.causes = [*(x for x in record.causes if x.key != cause.key), cause]
                log.say(f"found {signature}, after other faults", "bold red")
        if self._inquiries[title := cause.signatures[0]] < _INQUIRIES or how.is_exact:
            self._inquiries[title] += not how.is_exact
            cause.run, cause.checked, cause.remark = how.run.name, record.date, ""
            explanation = Explanation(
                self._scenario,
                self._writer,
                signature,
                how._replace(guess=how.neat_guess),
                has_a_job=bool(job),
                was_retried="most retries" in finding.evidence,
                is_tentative=not self._is_recorded(cause),
                is_first=cause is self.cause_of(signature),
            )
            lead = FindingLead(cause, explanation, self._load(title), how.seconds, job)
            self._leads.add(lead, self._review_finding)

    def _beside_known_causes(self, new: Cause, how: Circumstances) -> Circumstances:
        """A new finding must not cost the memory a reproducer that has yet to be run."""
        for cause in self._yet_to_check:
            if cause.key == new.key and cause.steps:
                known = self._reproducer_of(cause)
                if includes(how.steps, known.steps, self._scenario.target) or not fault_count(
                    how.steps
                ):
                    return how._replace(guess=known, sequences=())
                new.faults = faults_in_words(how.steps)
        return how

    def _is_accounted_for(
        self, signature: str, way: Candidate, job: object, but: Cause | None = None
    ) -> bool:
        """Tells whether the way has no fault, or has those of a cause with this signature."""
        leads = [each for each in self._leads if isinstance(each, CauseLead)]
        if but:
            # A cause must not give way to a guess that may yet come to nothing.
            leads = [each for each in leads if self._is_recorded(each.cause)]
        known = [x.best for x in leads if signature in x.sought and x.cause is not but]
        known += [
            self._reproducer_of(each)
            for each in self._record.live_causes
            if signature in each.signatures and each.steps and each is not but
        ]
        target, by_stage = self._scenario.target, _has_a_stage(way, job)
        return not fault_count(way.steps) or any(
            includes(way.steps, each.steps, target, by_stage=by_stage)
            # A reproducer that needs the workload is worth replacing with one that does not.
            and not (by_stage and each.workload.rate and fault_count(each.steps))
            for each in known
        )

    def _is_recorded(self, cause: Cause) -> bool:
        return any(each is cause for each in self._record.causes)

    def _is_sought(self, signature: str) -> bool:
        """A run with the signature's check off would only seem to show that the cause is gone."""
        is_on = self._scenario.checks.settings(signature.partition(" ")[0]) is not None
        return is_on and not self._is_waived(signature)

    def _is_waived(self, signature: str) -> bool:
        return is_waived(signature, self._scenario, self._record.date)

    # What the attempts show

    def _review_finding(self, lead: FindingLead) -> None:
        cause, rate = lead.cause, lead.reproduction.rate(lead.best)
        cause.speed = 1 if lead.explanation.is_proven else cause.speed
        if lead.explanation.is_tentative and not self._is_a_second_cause(lead):
            if self._is_recorded(cause):
                self._forget(cause)
            return
        if not self._is_recorded(cause):
            self._record.causes.append(cause)
            self._log.say(f"found {lead.title}, after other faults", "bold red")
        if rate.hits == rate.runs >= RUNS and not lead.best.workload.rate and cause.speed == 1:
            self._replace_one_with_a_workload(lead)
        is_news = (rate.hits, rate.runs) != (cause.hits, cause.runs) and rate.runs >= RUNS
        cause.hits, cause.runs = rate.hits, rate.runs
        if lead.is_over and not lead.explanation.has_shown_again:
            cause.remark = f"it did not show again in {lead.reproduction.attempts} tries"
        self._write(lead)
        if is_news:
            self._log.say(f"{cause.file or cause.signatures[0]} fails {rate.hits} of {rate.runs}")

    def _replace_one_with_a_workload(self, lead: FindingLead) -> None:
        """A cause with the same faults and signature is likely the same bug, and less plain."""
        cause = lead.cause
        for other in self._record.live_causes:
            known = self._reproducer_of(other)
            is_alike = includes(lead.best.steps, known.steps, self._scenario.target)
            if other.signatures[0] == lead.title and known.workload.rate and is_alike:
                self._drop(other)
                self._forget(cause)
                cause.faults, cause.found_at = other.faults, other.found_at
                self._record.causes.append(cause)
                self._log.say(f"{lead.title} shows with no workload")

    def _is_a_second_cause(self, lead: FindingLead) -> bool:
        """A symptom that shows late is often blamed on the wrong round, so it must show again."""
        is_new = not self._is_accounted_for(lead.title, lead.best, lead.job, but=lead.cause)
        return lead.explanation.has_shown_again and is_new

    def _review_known(self, lead: KnownLead) -> None:
        if not lead.is_over:
            return
        cause, rate, record = lead.cause, lead.reproduction.rate(lead.best), self._record
        alike = (x for x in record.live_causes if x.faults == cause.faults)
        found = next((each for each in alike if cause.signatures[0] in each.signatures), None)
        if rate.hits and not (found and found.hits and found.speed == 1):
            if found:
                self._drop(found)
            self._log.say(
                f"{'is back' if cause.is_gone else 'still shows'}: {lead.title}", "bold red"
            )
            cause.hits, cause.runs = cause.hits + rate.hits, cause.runs + rate.runs
            cause.is_gone, cause.checked, cause.remark = False, record.date, ""
            cause.speed = 1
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
            # The search knew only the first job of its cluster that had this signature.
            shown = (each.summary for each in run.findings if each.signature == lead.title)
            cause.summary = next(shown, cause.summary)
        self._regroup(lead, run)
        checks = run.checks if run else {}
        idle = [name for name, check in checks.items() if check.status == "not exercised"]
        self._files.write(cause, lead.best, idle, lead.speed)

    def _regroup(self, lead: CauseLead, run: Result | None) -> None:
        """All that the run of a reproducer shows is one cause, but for what has its own."""
        cause = lead.cause
        if run is None and lead.shown:
            # Its steps have changed, and what came with the earlier ones may have another cause.
            (earlier, result), lead.shown = lead.shown, None
            cause.signatures = list(lead.sought)
            how = Circumstances(earlier, Path(result.path), (), lead.seconds, speed=result.speed)
            for finding in result.violations:
                if not self.cause_of(finding.signature):
                    self.note_finding(finding, how)
        for finding in run.violations if run else ():
            other = self.cause_of(finding.signature)
            if other and other is not cause and self._gives_way(other, cause):
                self._drop(other)
                cause.speed = min(cause.speed, other.speed)
                cause.signatures += [
                    each for each in other.signatures if each not in cause.signatures
                ]
            elif other is None:
                cause.signatures.append(finding.signature)

    def _gives_way(self, other: Cause, cause: Cause) -> bool:
        """A cause with no hits is only a guess, unless it is at a point and has yet to be run."""
        is_a_guess = not (other.hits or is_at_a_point(self._reproducer_of(other).steps))
        return is_a_guess or other.steps == cause.steps

    def _forget(self, cause: Cause) -> None:
        self._files.remove(cause)
        self._log.dropped.add(cause.key)
        self._record.causes = [each for each in self._record.causes if each is not cause]

    def _drop(self, cause: Cause) -> None:
        self._forget(cause)
        for lead in self._leads.of(FindingLead):
            if lead.cause is cause:
                self._leads.drop(lead)


def _has_a_stage(way: Candidate, job: object) -> bool:
    """With no workload, a job that breaks has met the fault at the stage that the steps say."""
    return bool(job) and not way.workload.rate
