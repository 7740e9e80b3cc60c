"""Feeds a history to the checks and collects the result. Live and stored runs share it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from chaos.checks import registry
from chaos.checks.base import Invariant, PartCrashed, Symptom
from chaos.checks.coverage import Tally
from chaos.checks.doubts import Doubts
from chaos.checks.leak import Leak
from chaos.checks.verdict import exit_status, verdict
from chaos.checks.waivers import apply_waivers
from chaos.history import events as e
from chaos.history.nodes import NEVER
from chaos.history.result import PASS, CheckResult, Finding, Result, Status
from chaos.history.state import State
from chaos.spec.applicability import missing_data
from chaos.spec.scenario import Scenario

_SUBJECTS = 10
_JOB_GOES_ON = ("double-run", "lineage")
"""These findings leave a job that will finish, so a settle still waits for it."""


class Judge:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.findings: dict[str, Finding] = {}
        self.tally = Tally(scenario)
        self._doubts = Doubts()
        self._began = e.Began(e.FORMAT, "", 0, "")
        self._now = 0.0
        self._ready_at: float | None = None
        self._idle: dict[str, CheckResult] = {}
        self._examined: Counter[str] = Counter()
        self._compared: set[str] = set()
        self._partly_crashed: dict[str, str] = {}
        self._left_undecided: set[str] = set()
        self._checks: dict[str, Invariant] = {}
        self._new_cluster()

    def _new_cluster(self) -> None:
        for name in list(self._checks):
            self._drop(name)
        self.state = State(self.scenario.target)
        chosen = self.scenario.checks
        for name in dict.fromkeys([*registry.check_names(), *chosen]):
            settings = chosen.settings(name)
            if settings is None:
                self._idle[name] = CheckResult("off", 0)
            elif lacks := missing_data(name, self.scenario.target, settings):
                self._idle[name] = CheckResult("not applicable", 0, lacks)
            elif name not in self._idle:
                try:
                    self._checks[name] = registry.create(name, settings, self.state)
                except Exception as error:
                    self._crashed(name, error)

    def feed(self, event: e.Event) -> list[Finding]:
        """Absorbs an event, and returns the findings that are new with it."""
        self._now = event.t
        if isinstance(event, e.Began):
            self._began = event
        elif isinstance(event, e.Ready) and self._ready_at is None:
            self._ready_at = event.t
        self.state.apply(event)
        self._doubts.see(event, self.state)
        self.tally.see(event, self.state)
        known = len(self.findings)
        for name, check in list(self._checks.items()):
            if isinstance(event, check.EVENTS):
                try:
                    for symptom in check.see(event):
                        self._record(name, symptom)
                except PartCrashed as error:
                    self._partly_crashed[name] = str(error)
                    self._doubts.add(f"the check {name} crashed: {error}")
                except Exception as error:
                    self._crashed(name, error)
        if isinstance(event, e.SettleEnded):
            self._left_undecided = set(self.undecided())
        elif isinstance(event, e.Rebuilt):
            self._new_cluster()
        return list(self.findings.values())[known:] if len(self.findings) > known else []

    def undecided(self) -> Iterator[str]:
        for check in self._checks.values():
            yield from check.undecided()

    def persisting(self, *names: str) -> Iterator[Symptom]:
        """The reported symptoms that are still there, of these checks or of all."""
        for name, check in self._checks.items():
            if name in names or not names:
                yield from (each for each in check.watch.symptoms() if each.reported)

    @property
    def longest_grace(self) -> float:
        return max((check.watch.grace for check in self._checks.values()), default=0.0)

    def has_violation(self) -> bool:
        findings = list(self.findings.values())
        apply_waivers(findings, self.scenario.waivers, self._began.date)
        return any(not finding.waived for finding in findings)

    def _drop(self, name: str) -> None:
        if check := self._checks.pop(name, None):
            self._examined[name] += check.examined
            self._compared |= check.compared if isinstance(check, Leak) else set()

    def _crashed(self, name: str, error: Exception) -> None:
        self._drop(name)
        said = f"{type(error).__name__}: {error}"
        self._idle[name] = CheckResult("crashed", self._examined[name], said)
        self._doubts.add(f"the check {name} crashed: {said}")

    def _record(self, check: str, symptom: Symptom) -> None:
        group = self.scenario.target.group_of(symptom.node) if symptom.node else "cluster"
        signature = f"{check} on {group}: {symptom.reason}"
        if symptom.job and check not in _JOB_GOES_ON:
            symptom.job.reported = True
        if finding := self.findings.get(signature):
            finding.count += 1
            subjects = finding.evidence["subjects"]
            if len(subjects) < _SUBJECTS and symptom.subject not in subjects:
                subjects.append(symptom.subject)
            return
        self.findings[signature] = Finding(
            check,
            symptom.node,
            symptom.subject,
            1,
            self._now,
            symptom.summary,
            signature,
            evidence=self._evidence(symptom),
            since=symptom.since if symptom.since and symptom.since > NEVER else self._now,
            round=self.tally.round,
        )

    def _evidence(self, symptom: Symptom) -> dict[str, Any]:
        evidence: dict[str, Any] = {"subjects": [symptom.subject], **(symptom.evidence or {})}
        if job := symptom.job:
            evidence["job"] = {"id": job.id, "key": job.key}
            evidence["views"] = {node: row.shown for node, row in job.views.items()}
            evidence["trail"] = [list(entry) for entry in job.trail]
        return evidence

    def result(self) -> Result:
        experiment, began = self.scenario.experiment, self._began
        findings = list(self.findings.values())
        waivers = apply_waivers(findings, self.scenario.waivers, began.date)
        names = dict.fromkeys([*registry.check_names(), *self._idle])
        checks = {name: self._idle.get(name) or self._check_result(name) for name in names}
        doubts = self._doubts.final(self.state)
        doubts += [
            f"the check {name} is named by the experiment, but met no occasion"
            for name in experiment.checks
            if self.state.ready and checks[name].status == "not exercised"
        ]
        # A stored run that is judged with longer graces may have stopped looking too soon.
        if still_open := self._left_undecided.intersection(self.undecided()):
            doubts.append(f"the run ended before the grace did: {min(still_open)}")
        status, unmet = exit_status(findings, doubts, experiment.expect)
        return Result(
            experiment=experiment.name,
            target=self.scenario.target.name,
            runtime=began.runtime,
            seed=began.seed,
            verdict=verdict(findings, doubts),
            expected=status == PASS,
            exit=status,
            seconds=self._now,
            ready_at=self._ready_at,
            date=began.date,
            params=self.scenario.params,
            versions=began.versions,
            findings=findings,
            checks=checks,
            faults=list(self.tally.faults.values()),
            doubts=doubts,
            waivers=waivers,
            expect=experiment.expect.fail if experiment.expect else [],
            unmet=unmet,
            coverage=self.tally.coverage(self.state),
        )

    def _check_result(self, name: str) -> CheckResult:
        check = self._checks[name]
        examined = self._examined[name] + check.examined
        note = self._partly_crashed.get(name, "")
        status: Status = "crashed" if note else "pass" if examined else "not exercised"
        if findings := [each for each in self.findings.values() if each.check == name]:
            status = "waived" if all(each.waived for each in findings) else "fail"
        if isinstance(check, Leak):
            compared = self._compared | check.compared
            alone = [
                node for node in self.scenario.target.observed("tasks") if node not in compared
            ]
            note = f"not compared: {', '.join(alone)}" if alone else ""
        return CheckResult(status, examined, note)


def judge_history(scenario: Scenario, history: Iterable[e.Event]) -> Result:
    judge = Judge(scenario)
    for event in history:
        judge.feed(event)
    return judge.result()
