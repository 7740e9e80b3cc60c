"""This module makes the attempts of a hunt's leads, within their share of its time."""

import itertools
import shutil
from pathlib import Path
from typing import NamedTuple

from chaos.history.result import Result
from chaos.hunt import tuning
from chaos.hunt.causes import Causes
from chaos.hunt.explain import Circumstances
from chaos.hunt.leads import CauseLead, Lead, Leads
from chaos.hunt.learning import Report
from chaos.hunt.log import TEARDOWN, HuntLog
from chaos.hunt.rounds import Round
from chaos.hunt.speed import Speed
from chaos.plan.planner import make_plan
from chaos.plan.timeline import least_seconds, stream, unrolled
from chaos.search.clusters import Outcome
from chaos.search.edits import optional
from chaos.search.reproduction import Attempt, Shown
from chaos.search.trial import Trial
from chaos.spec import steps as s
from chaos.spec.problems import BadInput

_START = 8.0
"""About this many true seconds of a run get no shorter at speed."""


class FollowUp(NamedTuple):
    lead: Lead
    attempt: Attempt
    seconds: float
    """The attempt will take about this long."""
    speed: int
    is_slower: bool
    """If true, the attempt runs at a lower speed than the clusters that search."""

    @property
    def needs_a_fresh_cluster(self) -> bool:
        """A round cannot stop at its finding, so steps that repeat are a run of their own too."""
        steps = self.attempt.candidate.steps
        repeats = any(isinstance(step, s.Repeat) for step in steps)
        question = self.attempt.question
        return question.measures or question.in_true_time or repeats or self.is_slower

    def __str__(self) -> str:
        return f"explaining {self.lead.title}: {self.attempt.question.purpose}"


class _Begun(NamedTuple):
    follow_up: FollowUp
    at: float
    trial: Trial | None
    """An attempt with no trial is a round on a cluster of the search."""


class FollowUps:
    def __init__(
        self, leads: Leads, causes: Causes, log: HuntLog, scratch: Path, speed: Speed
    ) -> None:
        self._speed = speed
        self._leads, self._causes, self._log, self._scratch = leads, causes, log, scratch
        self._begun: dict[Lead, _Begun] = {}
        self._seeds = itertools.count(stream(log.settings.seed, "attempts").randrange(1_000_000))
        self._last_said = ""

    def due(self, *, paced: bool) -> FollowUp | None:
        """Returns the next attempt that can end in time.

        If `paced`, attempts come one at a time, and each when its share has been earned.
        """
        if paced and self._begun:
            return None
        affordable = [each for each in self._upcoming() if self._fits(each, paced=paced)]
        return min(affordable, key=_turn, default=None)

    @property
    def doing(self) -> list[str]:
        """Describes the attempts that have clusters of their own."""
        return [str(each.follow_up) for each in self._begun.values() if each.trial]

    def is_pressing(self, follow_up: FollowUp, cost: float) -> bool:
        """Tells whether the follow-up is worth ending a healthy cluster, at `cost` seconds."""
        if follow_up.lead.can_wait:
            return False
        enough = follow_up.seconds + tuning.WORTH_A_CLUSTER * cost
        is_free = follow_up.lead.PHASE != "explaining"
        return is_free or self._credit(self._log.elapsed) >= enough or self._log.left <= 2 * enough

    @property
    def backlog(self) -> float:
        """Returns the seconds that each lead's next attempt will take, added up."""
        return sum(each.seconds for each in self._upcoming())

    def _upcoming(self) -> list[FollowUp]:
        found = []
        for lead in self._leads:
            if lead not in self._begun and (attempt := lead.reproduction.upcoming()):
                planned = unrolled(attempt.candidate.steps, 0)
                settles = sum(isinstance(step, s.Settle) for step in planned)
                seconds = max(lead.seconds, least_seconds(planned) + settles * lead.seconds / 3)
                current = self._speed.current
                speed = 1 if attempt.question.in_true_time else min(lead.speed, current)
                seconds = min(seconds, seconds / speed + _START)
                found.append(FollowUp(lead, attempt, seconds, speed, speed < current))
        return found

    def _credit(self, until: float) -> float:
        log = self._log
        return until * log.settings.jobs * tuning.EXPLAINING_SHARE - log.record.spent.get(
            "explaining", 0
        )

    def _fits(self, follow_up: FollowUp, *, paced: bool) -> bool:
        log = self._log
        if follow_up.seconds > log.left - TEARDOWN:
            return False
        if follow_up.lead.PHASE != "explaining":
            return True
        is_earned = not paced or self._credit(log.elapsed) >= 0
        promised = sum(each.follow_up.seconds for each in self._begun.values())
        return is_earned and follow_up.seconds + promised <= self._credit(log.settings.duration)

    def as_a_trial(self, follow_up: FollowUp) -> Trial:
        lead, attempt, *_ = follow_up
        plan = make_plan(attempt.scenario, next(self._seeds), follow_up.speed)
        seeking = () if lead.wants_a_whole_run(attempt) else tuple(lead.sought)
        runtime = self._log.settings.runtime
        trial = Trial(attempt.scenario, plan, runtime, self._scratch, seeking=seeking)
        self._begin(follow_up, trial)
        return trial

    def as_a_round(self, follow_up: FollowUp) -> Round:
        """A moment that does not come is no doubt of the cluster that plays it."""
        self._begin(follow_up, None)
        scenario = follow_up.attempt.scenario
        steps = optional(unrolled(scenario.experiment.steps, next(self._seeds)))
        return Round(s.Parallel([steps]), is_brief=False, is_unloaded=not scenario.workload.rate)

    def _begin(self, follow_up: FollowUp, trial: Trial | None) -> None:
        self._begun[follow_up.lead] = _Begun(follow_up, self._log.elapsed, trial)
        follow_up.lead.reproduction.begin(follow_up.attempt)
        if self._last_said != str(follow_up):
            self._last_said = str(follow_up)
            self._log.say(self._last_said, "dim")

    def round_ended(self, lead: Lead, report: Report | None) -> None:
        """`report` is None if its cluster broke off or was stopped."""
        if report is None:
            self._end(lead, "unclear")
        elif lead.is_shown(report.findings, report.doubts):
            self._end(lead, "hit")
        else:
            is_whole = not report.notes.missed_at and all(
                fault.effective or fault.idle for fault in report.faults
            )
            self._end(lead, "miss" if is_whole else "unclear")

    def trial_ended(self, trial: Trial, outcome: Outcome, *, was_stopped: bool) -> None:
        (begun,) = (each for each in self._begun.values() if each.trial is trial)
        lead, attempt, _, speed, _ = begun.follow_up
        if isinstance(outcome, BadInput):
            self._log.doubt([f"a reproducer could not be run: {outcome}"])
            self._end(lead, "unclear")
            return
        is_hit = lead.is_shown(outcome.findings, outcome.doubt_details)
        others = [x for x in outcome.violations if not self._causes.cause_of(x.signature)]
        is_telling = is_hit and not trial.seeking
        if is_telling or others:
            self._keep(outcome)
        elif outcome.path:
            shutil.rmtree(outcome.path, ignore_errors=True)
        if is_telling and isinstance(lead, CauseLead):
            lead.shown = attempt.candidate, outcome
        if speed == 1 and not (was_stopped or lead.spent):
            lead.seconds = self._log.elapsed - begun.at  # It was only a guess until now.
        unclear: Shown | None = None if was_stopped else "unclear"
        self._end(
            lead, "hit" if is_hit else "miss" if _is_a_miss(outcome, attempt, lead) else unclear
        )
        how = Circumstances(attempt.candidate, Path(outcome.path), (), lead.seconds, speed=speed)
        for finding in others:
            if not self._causes.cause_of(finding.signature):
                self._causes.note_finding(finding, how)

    def _keep(self, result: Result) -> None:
        result.path = str(shutil.move(result.path, self._log.folder))
        self._log.audience.finished(result)

    def _end(self, lead: Lead, shown: Shown | None) -> None:
        begun = self._begun.pop(lead)
        attempt, seconds = begun.follow_up.attempt, self._log.elapsed - begun.at
        lead.spent += seconds
        self._log.spend(lead.PHASE, seconds)
        lead.reproduction.note(attempt, shown)
        self._leads.review(lead)
        if attempt.question.in_true_time and lead.is_over and lead.needs_speed:
            self._speed.rule_out(lead.speed, f"this showed only at speed: {lead.title}")


def _is_a_miss(result: Result, attempt: Attempt, lead: Lead) -> bool:
    """Each named check that was idle is one doubt, which matters only for the sought check."""
    sought = {signature.partition(" ")[0] for signature in lead.sought}
    named = attempt.scenario.experiment.checks
    idle = [name for name, check in result.checks.items() if check.status == "not exercised"]
    harmless = sum(name in named and name not in sought for name in idle)
    return result.verdict != "inconclusive" or len(result.doubts) <= harmless


def _turn(follow_up: FollowUp) -> tuple[bool, bool, bool, float]:
    """Known causes come first, then the proofs that decide the verdict, then the cheapest lead."""
    lead = follow_up.lead
    is_proof = follow_up.attempt.question.in_true_time and isinstance(lead, CauseLead)
    return lead.PHASE == "explaining", lead.can_wait, not is_proof, lead.spent + follow_up.seconds
