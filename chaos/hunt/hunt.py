"""One hunt, from an empty folder to its causes. It searches, and stops to explain each finding."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION, Finding, Result
from chaos.hunt import memory, progress
from chaos.hunt.aim import Shard, is_ours
from chaos.hunt.atlas import Atlas
from chaos.hunt.casebook import Casebook
from chaos.hunt.explain import Explainer, Lead, Outcome
from chaos.hunt.party import Party, Scout
from chaos.hunt.preparing import menu_for, patience_of
from chaos.hunt.probe import Probe
from chaos.hunt.scout import Starting
from chaos.hunt.strategy import Order, Strategy
from chaos.hunt.survey import Report
from chaos.plan.planner import FORMAT
from chaos.plan.timeline import Plan, stream
from chaos.run.supervise import Interruption
from chaos.search.trial import Trial
from chaos.spec.dump import to_data
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.store.folder import folder_name, new_folder
from chaos.store.hunt import Cause, HuntRecord, write_record

_TEARDOWN = 3.0
_FAILED_STARTS = 2
"""In a row."""
_MOST_DOUBTS = 20
_SAVE_EVERY = 2.0


class Settings(NamedTuple):
    runtime: str
    seed: int
    duration: float
    jobs: int
    shard: Shard
    results: Path
    output: Path
    memory: Path | None


class Audience(Protocol):
    def say(self, at: float, text: str, style: str = "") -> None: ...
    def show(self, record: HuntRecord, doing: list[str]) -> None: ...
    def finished(self, result: Result) -> None:
        """A run has been stored."""


class Hunt:
    def __init__(
        self, scenario: Scenario, settings: Settings, audience: Audience, caught: Interruption
    ) -> None:
        """Raises BadInput or ClusterError before anything is started."""
        self._began, now = time.monotonic(), datetime.now(UTC)
        self._settings, self._audience, self._caught = settings, audience, caught
        date, target = now.isoformat(timespec="seconds"), scenario.target.name
        self._recalled = (
            memory.recall(settings.memory, target)
            if settings.memory
            else memory.Memory(memory.FORMAT, target)
        )
        atlas, menu = Atlas(date, patience_of(scenario)), menu_for(scenario, settings.runtime)
        memory.restore(self._recalled, atlas)
        self._strategy = Strategy(
            scenario, menu, atlas, settings.seed, settings.shard, settings.duration
        )
        soak = scenario.experiment.soak or menu.soak(atlas.patience, settings.duration)
        self._scenario = scenario.changed(soak=soak)
        name = scenario.experiment.name
        self.record = HuntRecord(
            name=name,
            target=target,
            runtime=settings.runtime,
            seed=settings.seed,
            date=date,
            shard=settings.shard,
        )
        try:
            self.folder = new_folder(settings.results / folder_name(now, name, settings.seed))
            self._store()
        except OSError as error:
            raise BadInput.saying(f"cannot write {error.filename}: {error.strerror}") from None
        self._casebook, self._party = Casebook(self.record), Party()
        self._explainer = Explainer(
            scenario,
            self._strategy.writer,
            settings.runtime,
            settings.jobs,
            self.folder,
            caught,
            self._explaining,
        )
        self._failed_starts = 0
        self._saved_at = 0.0
        self._is_out_of_time = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def _left(self) -> float:
        return self._settings.duration - self.elapsed

    def run(self) -> None:
        try:
            self._check_old_causes()
            while True:
                while not self._caught.number and (lead := self._casebook.next_lead()):
                    self._explain(lead)
                if not self._may_search():
                    break
                self._search()
        finally:
            self._party.stop()
            self._wait_for_scouts(lambda: None)
        self.record.exit = self._status()
        self._save(at_once=True)

    def _status(self) -> int:
        record, rounds = self.record, sum(self.record.rounds.values())
        if self._caught.number:
            record.why_no_search = f"the hunt was interrupted by {self._caught.name}"
        elif not self._strategy.has_struck:
            record.why_no_search = record.why_no_search or "no fault took effect in the time given"
        elif record.unsound > rounds / 2:
            record.why_no_search = f"{record.unsound} of its {rounds} rounds raised a doubt"
        if record.live_causes:
            return VIOLATION
        return INCONCLUSIVE if record.why_no_search else PASS

    # Searching

    def _may_search(self) -> bool:
        return not (self._caught.number or self._is_out_of_time or self.record.why_no_search)

    def _search(self) -> None:
        """Until there is something to explain, or no time."""
        while self._may_search() and not self._casebook.leads:
            self._is_out_of_time |= self._left < _TEARDOWN
            self._keep_scouts_out()
            self._give_orders()
            self._listen()
        for scout in self._party.scouts:
            scout.dismiss()
        # A finding should not wait for a long watch to end.
        patience = 3 * self._strategy.atlas.patience if self._casebook.leads else self._left
        deadline = self.elapsed + min(patience, self._left - _TEARDOWN)

        def stop_if_late() -> None:
            if self._caught.number or self.elapsed > deadline:
                self._party.stop()

        self._wait_for_scouts(stop_if_late)

    def _wait_for_scouts(self, meanwhile: Callable[[], None]) -> None:
        while self._party.scouts:
            meanwhile()
            self._listen()

    def _keep_scouts_out(self) -> None:
        """One more than is asked for while one ails, so that the next cluster is ready in time."""
        settings, scouts = self._settings, self._party.scouts
        staying = [scout for scout in scouts if not scout.is_leaving]
        wanted = settings.jobs + any(scout.is_ailing for scout in staying)
        if len(staying) < wanted and len(scouts) <= settings.jobs:
            number = f"{settings.shard[0]}/{self._party.sent_out}"
            seed = stream(settings.seed, f"scout/{number}").randrange(1_000_000)
            plan = Plan(format=FORMAT, seed=seed, workload=self._scenario.workload, probing=True)
            self._party.send_out(Trial(self._scenario, plan, settings.runtime, self.folder))

    def _give_orders(self) -> None:
        scouts = self._party.scouts
        for scout in scouts:
            if scout.is_idle and sum(bool(each.order) for each in scouts) < self._settings.jobs:
                if order := self._strategy.next(self._left - self._scenario.linger - _TEARDOWN):
                    scout.play(order)
                else:
                    self._is_out_of_time = True

    def _listen(self) -> None:
        for scout, message in self._party.news(0.1):
            match message:
                case Starting():
                    self._say(f"cluster {scout.number}: {message.news}", "dim")
                case Report() if scout.order:
                    self._take_report(scout, scout.order, message)
                case Result():
                    self._take_result(scout, message)
        doing = [str(x.order or ("ready" if x.is_idle else "")) for x in self._party.scouts]
        self._save()
        self._audience.show(self.record, [each or "starting or ending a cluster" for each in doing])

    def _take_report(self, scout: Scout, order: Order, report: Report) -> None:
        record, findings = self.record, report.findings
        # A finding that does no lasting harm costs nothing, and may come with no fault at all.
        spoiled = report.is_last and bool(findings) and all(map(self._casebook.is_known, findings))
        lesson = self._strategy.learn(order, report, spoiled=spoiled)
        record.rounds[order.kind] = record.rounds.get(order.kind, 0) + 1
        record.missed += bool(order.probe and not lesson.landed)
        record.unsound += not report.is_sound
        record.discoveries += [round(self.elapsed, 1)] * len(lesson.new)
        missed = "missed: " if order.probe and not lesson.landed else ""
        new = f"  (+{len(lesson.new)} new)" if lesson.new else ""
        self._say(f"{missed}{lesson.landed or order}{new}", "dim" if missed else "")
        probe = lesson.landed or (order.probe if order.probe and not order.probe.moments else None)
        seconds = report.ended - report.began + (scout.ready.seconds if scout.ready else 0)
        for finding in findings:
            self._note(finding, scout, probe, seconds)

    def _take_result(self, scout: Scout, result: Result) -> None:
        record = self.record
        if scout.order:
            self._strategy.forget(scout.order)
        for finding in result.findings:
            if not self._casebook.cause_of(finding.signature):
                self._note(finding, scout, None, 60)
        has_broken_down = not scout.is_leaving
        if has_broken_down and scout.order:
            record.rounds["broken off"] = record.rounds.get("broken off", 0) + 1
            record.unsound += 1
        # A run that we cut short proves less, but casts no doubt on the others.
        doubts = result.doubts if has_broken_down or not scout.was_stopped else []
        record.doubts = list(dict.fromkeys(record.doubts + doubts))[:_MOST_DOUBTS]
        self._failed_starts = self._failed_starts + 1 if has_broken_down and not scout.ready else 0
        if self._failed_starts >= _FAILED_STARTS:
            record.why_no_search = next(iter(result.doubts), "no cluster became ready")
        if result.path:
            self._audience.finished(result)

    def _note(self, finding: Finding, scout: Scout, probe: Probe | None, seconds: float) -> None:
        cause = Cause(
            [finding.signature],
            finding.summary,
            found_at=round(self.elapsed, 1),
            run=Path(scout.ready.path).name if scout.ready else "",
            steps=to_data(self._explainer.first_guess(probe)) if probe else None,
            checked=self.record.date,
        )
        if self._casebook.note(finding, Lead(cause, probe, seconds)):
            waived = ", which is waived" if finding.waived else ""
            self._say(f"found {finding.signature}{waived}", "yellow" if waived else "bold red")
            self._save(at_once=True)

    # Explaining

    def _check_old_causes(self) -> None:
        """A hunt steers clear of what is known, so it must check that it is still there."""
        for old in self._recalled.causes:
            if old.is_gone or not old.steps or not is_ours(self._settings.shard, old.signatures[0]):
                continue
            cause = replace(old, checked=self.record.date, file="", run="", found_at=0.0)
            self.record.causes.append(cause)
            self._say(f"checking on {cause.signatures[0]}", "bold")
            if cause.runs:
                outcome = self._hand_over(cause, self._explainer.check_again(cause, self._left))
            else:
                outcome = self._explain(Lead(cause))
            if outcome.is_there is None:
                self.record.causes.remove(cause)
                self.record.why_no_search = "no time was left to check on the known causes"
            elif not outcome.is_there:
                cause.is_gone = True
                self._say("it no longer shows", "green")

    def _explain(self, lead: Lead) -> Outcome:
        settings = self._settings
        budget = min(self._left, max(40 * lead.seconds / settings.jobs, settings.duration / 8))
        self._say(f"explaining {lead.cause.signatures[0]}", "bold")
        return self._hand_over(lead.cause, self._explainer.explain(lead, budget))

    def _hand_over(self, cause: Cause, outcome: Outcome) -> Outcome:
        if shown := outcome.run:
            self._audience.finished(shown)
            cause = self._casebook.absorb(cause)
            try:
                self._explainer.write(cause, shown, self._settings.output)
                self._say(f"wrote {cause.file}", "bold")
            except OSError as error:
                cause.remark = f"cannot write in {self._settings.output}: {error.strerror}"
        if cause.remark:
            self._say(f"no reproducer: {cause.remark}", "magenta")
        self._save(at_once=True)
        return outcome

    def _explaining(self, text: str) -> None:
        self._say(text, "dim")
        self.record.seconds = round(self.elapsed, 1)
        self._audience.show(self.record, [text])

    # Keeping track

    def _say(self, text: str, style: str) -> None:
        self._audience.say(self.elapsed, text, style)

    def _save(self, *, at_once: bool = False) -> None:
        self.record.seconds = round(self.elapsed, 1)
        if at_once or self.elapsed - self._saved_at > _SAVE_EVERY:
            self._saved_at = self.elapsed
            try:
                self._store()
            except (OSError, BadInput) as error:
                if (said := f"the hunt could not be stored: {error}") not in self.record.doubts:
                    self.record.doubts.append(said)

    def _store(self) -> None:
        record, atlas = self.record, self._strategy.atlas
        progress.update(record, atlas, self._strategy.aim)
        write_record(self.folder, record)
        if self._settings.memory:
            moments, timers = list(atlas.moments.values()), list(atlas.timers.values())
            now = memory.Memory(memory.FORMAT, record.target, moments, timers, record.causes)
            memory.keep(self._settings.memory, now)
