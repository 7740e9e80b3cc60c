"""Keeps a hunt's clusters at work, and takes in what they report."""

import os
from collections.abc import Callable
from pathlib import Path

from chaos.cluster.registry import HEAVY
from chaos.history.result import Finding, Result
from chaos.hunt.casebook import Casebook
from chaos.hunt.logbook import Logbook, Settings
from chaos.hunt.party import Party, Scout
from chaos.hunt.scout import Starting
from chaos.hunt.strategy import Assignment, Strategy
from chaos.hunt.survey import Report
from chaos.plan.planner import FORMAT
from chaos.plan.timeline import Plan, stream
from chaos.run.interruption import Interruption
from chaos.search.trial import Trial
from chaos.spec.scenario import Scenario
from chaos.spec.units import show_seconds

_TEARDOWN = 3.0
_FAILED_STARTS = 2
"""In a row."""


def most_clusters(settings: Settings, cores: int) -> int:
    """With a spare, unless its start would starve the others of processor time."""
    return settings.jobs + (settings.runtime not in HEAVY or settings.jobs < cores)


class Search:
    def __init__(
        self,
        scenario: Scenario,
        strategy: Strategy,
        casebook: Casebook,
        book: Logbook,
        caught: Interruption,
    ) -> None:
        self._scenario, self._strategy, self._casebook = scenario, strategy, casebook
        self._book, self._caught, self._party = book, caught, Party()
        # The last round needs time for a symptom to outlast its grace, or else to linger.
        grace = min(strategy.atlas.patience, book.settings.duration / 4)
        self._reserve = max(scenario.linger, grace) + _TEARDOWN
        self._failed_starts = 0
        self._is_out_of_time = False

    def close(self) -> None:
        self._party.stop()
        self._wait_for_scouts(lambda: None)

    @property
    def may_go_on(self) -> bool:
        return not (self._caught.number or self._is_out_of_time or self._book.record.why_no_search)

    @property
    def why_nothing_struck(self) -> str:
        if self._book.settings.duration > self._reserve:
            return "no fault took effect in the time given"
        kept = show_seconds(self._reserve)
        return f"--duration must be well over the {kept} that the last round needs to linger"

    def look_for_leads(self) -> None:
        """Until there is something to explain, or no time."""
        while self.may_go_on and not self._casebook.leads:
            if self._book.left > self._reserve:
                self._keep_scouts_out()
            self._is_out_of_time |= self._book.left < _TEARDOWN or not self._party.scouts
            self._give_orders()
            self._listen()
        for scout in self._party.scouts:
            scout.dismiss()
        # A finding should not wait for a long watch to end.
        patience = 3 * self._strategy.atlas.patience if self._casebook.leads else self._book.left
        deadline = self._book.elapsed + min(patience, self._book.left - _TEARDOWN)

        def stop_if_late() -> None:
            if self._caught.number or self._book.elapsed > deadline:
                self._party.stop()

        self._wait_for_scouts(stop_if_late)

    def _wait_for_scouts(self, meanwhile: Callable[[], None]) -> None:
        while self._party.scouts:
            meanwhile()
            self._listen()

    def _keep_scouts_out(self) -> None:
        """One more than is asked for while one ails, so that the next cluster is ready in time."""
        settings, scouts = self._book.settings, self._party.scouts
        staying = [scout for scout in scouts if not scout.is_leaving]
        wanted = settings.jobs + any(scout.is_ailing for scout in staying)
        if len(staying) < wanted and len(scouts) < most_clusters(settings, os.cpu_count() or 1):
            number = f"{settings.shard[0]}/{self._party.sent_out}"
            seed = stream(settings.seed, f"scout/{number}").randrange(1_000_000)
            plan = Plan(format=FORMAT, seed=seed, workload=self._scenario.workload, probing=True)
            self._party.send_out(Trial(self._scenario, plan, settings.runtime, self._book.folder))

    def _give_orders(self) -> None:
        scouts = self._party.scouts
        for scout in scouts:
            if (
                scout.is_idle
                and sum(bool(each.order) for each in scouts) < self._book.settings.jobs
            ):
                if order := self._strategy.next(
                    self._book.left - self._reserve, warm=scout.is_warm
                ):
                    scout.play(order)
                else:
                    self._is_out_of_time = True

    def _listen(self) -> None:
        for scout, message in self._party.news(0.1):
            match message:
                case Starting():
                    self._book.say(f"cluster {scout.number}: {message.news}", "dim")
                case Report() if scout.order:
                    self._take_report(scout, scout.order, message)
                case Result():
                    self._take_result(scout, message)
        doing = [str(x.order or ("ready" if x.is_idle else "")) for x in self._party.scouts]
        self._book.show([each or "starting or ending a cluster" for each in doing])

    def _take_report(self, scout: Scout, order: Assignment, report: Report) -> None:
        record, findings = self._book.record, report.findings
        # A finding that does no lasting harm costs nothing, and may come with no fault at all.
        spoiled = report.is_last and bool(findings) and all(map(self._casebook.is_known, findings))
        lesson = self._strategy.learn(order, report, spoiled=spoiled)
        record.rounds[order.kind] = record.rounds.get(order.kind, 0) + 1
        record.missed += bool(order.probe and not lesson.landed)
        record.unsound += not report.is_sound
        record.searched_until = self._book.elapsed
        record.discoveries += [self._book.elapsed] * len(lesson.new)
        missed = "missed: " if order.probe and not lesson.landed else ""
        new = f"  (+{len(lesson.new)} new)" if lesson.new else ""
        self._book.say(f"{missed}{lesson.landed or order}{new}", "dim" if missed else "")
        seconds = report.ended - report.began + (scout.ready.seconds if scout.ready else 0)
        if order.probe:
            played = lesson.landed or order.probe.as_played(len(report.faults))
            scout.unsettled += filter(None, [played])
        elif report.faults:  # Random faults are likelier causes, and are taken from the stored run.
            scout.unsettled = []
        for finding in findings:
            self._note(finding, scout, seconds, ago=report.ended - finding.at)
        if report.has_settled:
            scout.unsettled = []

    def _take_result(self, scout: Scout, result: Result) -> None:
        record = self._book.record
        if scout.order:
            self._strategy.forget(scout.order)
        for finding in result.findings:
            if not self._casebook.cause_of(finding.signature):
                self._note(finding, scout, 60, ago=result.seconds - finding.at)
        has_broken_down = not scout.is_leaving
        if has_broken_down and scout.order:
            record.rounds["broken off"] = record.rounds.get("broken off", 0) + 1
            record.unsound += 1
        # A run that we cut short proves less, but casts no doubt on the others.
        still_open = [each.message for each in result.doubt_details if each.kind == "open"]
        self._book.doubt(still_open if scout.was_stopped else result.doubts)
        if still_open and scout.was_stopped and not self._casebook.leads:
            record.why_no_search = still_open[0]
        self._failed_starts = self._failed_starts + 1 if has_broken_down and not scout.ready else 0
        if self._failed_starts >= _FAILED_STARTS:
            record.why_no_search = next(iter(result.doubts), "no cluster became ready")
        if result.path:
            self._book.audience.finished(result)

    def _note(self, finding: Finding, scout: Scout, seconds: float, *, ago: float) -> None:
        probes = tuple(reversed(scout.unsettled))
        steps = self._strategy.writer.steps(probes[0], optional=False) if probes else None
        run = Path(scout.ready.path).name if scout.ready else ""
        self._casebook.note(finding, run, steps, probes, seconds, ago)
