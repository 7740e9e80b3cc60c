"""The judge feeds a history to the checks and collects the result, for live and stored runs."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Literal, NamedTuple

from chaos.checks.invariants.base import Answer, Context, Invariant, Later
from chaos.checks.invariants.promise import Promise
from chaos.checks.judging import registry
from chaos.checks.judging.blindness import Blindness
from chaos.checks.judging.doubted import DoubtedSymptoms
from chaos.checks.judging.doubts import Doubts
from chaos.checks.judging.findings import Findings, signature_of
from chaos.checks.judging.undecided import why_undecided
from chaos.checks.judging.verdict import fails_the_run, set_exit_status, verdict
from chaos.checks.judging.waivers import apply_waivers, is_waived
from chaos.checks.symptoms.rule import Case, Ruling
from chaos.checks.symptoms.symptom import Gone, Reading, Symptom
from chaos.checks.symptoms.watch import Circumstances
from chaos.checks.tallies.accounts import Books
from chaos.checks.tallies.coverage import Tally
from chaos.checks.tallies.stopwatch import Stopwatch
from chaos.history import events as e
from chaos.history.result import CheckResult, Doubt, Finding, Result, Status
from chaos.history.state import Changes, State
from chaos.spec.catalog import blind_spots, missing_data
from chaos.spec.scenario import Scenario

_LEAST_BLIND_TIME = 1.0
_IN_PASSING = 2.0
"""Reads of one moment disagree for about this long whenever a job ends. That holds nothing up."""


class Deferred(NamedTuple):
    """This is a user's check that has yet to look.

    Call `look` anywhere, and `Judge.conclude` after.
    """

    name: str
    check: Invariant
    later: Later
    moment: Circumstances

    def look(self) -> list[Reading | Doubt] | Exception:
        try:
            return self.later.work()
        except (Exception, SystemExit) as error:
            return error if isinstance(error, Exception) else RuntimeError("it called exit()")


class Judge:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.defer: Callable[[Deferred], None] | None = None
        """This takes the looks of users' checks, to be concluded in order.

        Without it, they run now.
        """
        self.onlooker: Callable[[e.Event, Changes], None] | None = None
        """The onlooker sees each event once it has been folded in."""
        self.tally = Tally(scenario)
        self._stopwatch = Stopwatch(self._open_symptoms)
        self._rebuilt_at: list[float] = []
        self._findings, self._doubts = Findings(), Doubts()
        self._doubted = DoubtedSymptoms()
        self._books = Books(self._ruling_on, scenario.delivery)
        self._began = e.Began(e.FORMAT, "", 0, "")
        self._ready_at: float | None = None
        self._idle: dict[str, CheckResult] = {}
        self._checks: dict[str, Invariant] = {}
        self._new_cluster()

    def _new_cluster(self) -> None:
        self.state = State(self.scenario.target)
        self._findings.begin_cluster(self.state)
        chosen, earlier, self._checks = self.scenario.checks, self._checks, {}
        for name in dict.fromkeys([*registry.check_names(), *chosen]):
            settings = chosen.settings(name)
            if settings is None:
                self._idle[name] = CheckResult("off", 0)
            elif lacks := missing_data(name, self.scenario.target, settings):
                self._idle[name] = CheckResult("not applicable", 0, lacks)
            elif name not in registry.check_names():
                self._miss_plugin(name)
            elif name not in self._idle:
                try:
                    self._checks[name] = registry.create(name, self.state, chosen)
                except Exception as error:
                    self.give_up(name, f"{type(error).__name__}: {error}")
        context = Context(Promise(self.scenario, self.state), self._stopwatch, self.obstacles)
        for check in self._checks.values():
            check.context = context
        for name in self._checks.keys() & earlier:
            self._checks[name].carry_over(earlier[name])
        graces = [check.watch.grace for check in self._checks.values() if check.CALM_ONLY]
        shortest = max(min(filter(None, graces), default=0), _LEAST_BLIND_TIME)
        self._blindness = Blindness(
            self.state,
            shortest,
            failures_too=not any(c.BLAMES_READS for c in self._checks.values()),
        )

    def feed(self, event: e.Event) -> list[Finding]:
        """Absorbs an event, and returns the findings that are new with it."""
        state = self.state
        changes = state.apply(event)
        self._keep_books(event, changes)
        if self.onlooker:
            self.onlooker(event, changes)
        began = event.start if isinstance(event, e.Poll) else event.t
        calm_since = state.calm.since if state.calm.holds else None
        hazard = state.hazards.last_to_end
        moment = Circumstances(event.t, began, calm_since, self.tally.round, hazard)
        found = []
        for name, check in list(self._checks.items()):
            if isinstance(event, check.EVENTS):
                try:
                    for answer in check.see(event, changes):
                        found += self._take(name, check, answer, moment)
                except Exception as error:
                    self.give_up(name, f"{type(error).__name__}: {error}")
        self._stopwatch.see(event, state, changes)
        if isinstance(event, e.JobsPoll):
            self._retire_jobs()
        elif isinstance(event, e.Rebuilt):
            for doubt in self._loose_ends("the cluster's life ended"):
                self._doubts.add(doubt)
            self._books.close_cluster(state)
            self._rebuilt_at.append(event.t)
            self._new_cluster()
            self.state.speed = self._began.speed
        return found

    def conclude(
        self, deferred: Deferred, seen: list[Reading | Doubt] | Exception
    ) -> list[Finding]:
        name, check, _, moment = deferred
        if self._checks.get(name) is not check:
            return []
        if isinstance(seen, Exception):
            self.give_up(name, f"{type(seen).__name__}: {seen}", moment.now)
            return []
        return [finding for answer in seen for finding in self._take(name, check, answer, moment)]

    def give_up(self, name: str, why: str, at: float = 0.0) -> None:
        check = self._checks.pop(name, None)
        self._idle[name] = CheckResult("crashed", check.examined if check else 0, why)
        self._doubts.add(Doubt("internal", f"the check {name} crashed: {why}", at))

    def _miss_plugin(self, name: str) -> None:
        """Says that the run had this check, so that its absence here is not taken for a pass."""
        if name not in registry.check_names() and self.scenario.checks.settings(name) is not None:
            self._idle[name] = CheckResult("crashed", 0, "it is not installed")
            self._doubts.add(Doubt("internal", f"the run's check {name} is not installed here"))

    def _keep_books(self, event: e.Event, changes: Changes) -> None:
        self._doubts.see(event, changes)
        self.tally.see(event, self.state, changes)
        match event:
            case e.Poll():
                for doubt in self._blindness.see(event):
                    self._doubts.add(doubt)
            case e.Began():
                self._began, self.state.speed = event, event.speed
                for name in event.plugins:
                    self._miss_plugin(name)
            case e.Ready() if self._ready_at is None:
                self._ready_at = event.t
            case e.Withheld():
                self._books.withhold(event.why)

    def _take(
        self, name: str, check: Invariant, answer: Answer, moment: Circumstances
    ) -> list[Finding]:
        ruled: list[tuple[Case, Ruling]] = []
        key: Hashable = None
        if isinstance(answer, Reading):
            ruled = check.watch.update(answer, moment)
            self._findings.follow(name, key := answer.key, check.watch.is_open, moment.now)
        elif isinstance(answer, Symptom):
            ruled = check.watch.rule_at_once(answer, moment)
            key = Gone(answer.node, answer.subject) if answer.lasts else None
        elif isinstance(answer, Gone):
            self._findings.follow(name, answer, lambda *_: False, moment.now)
        elif isinstance(answer, Doubt):
            answer.at = moment.now
            self._doubts.add(answer)
        elif self.defer:
            self.defer(Deferred(name, check, answer, moment))
        else:
            deferred = Deferred(name, check, answer, moment)
            return self.conclude(deferred, deferred.look())
        found = []
        for case, ruling in ruled:
            symptom, since = case.symptom, case.symptom.went_wrong_at or case.since
            signature = signature_of(name, symptom, self.scenario.target)
            self._doubted.note(signature, case, ruling, moment.now)
            if not check.LAGS and check.watch.is_open(key, symptom.subject):
                self._stopwatch.note_relapse((name, symptom.subject))
            if ruling.doubt:
                continue
            followed = key if check.will_see_the_end_of(symptom) else None
            if finding := self._findings.add(name, symptom, since, moment, followed):
                found.append(finding)
        return found

    def _retire_jobs(self) -> None:
        # By identity: users' checks hold copies, so that when they run never changes the state.
        watched = {id(case.symptom.job) for _, case in self.cases()}
        for key, job in self.state.retire(lambda job: id(job) in watched):
            self._books.close_job(self.state, key, job)
            for check in self._checks.values():
                check.watch.forget(key)

    def _open_symptoms(self) -> set[Hashable]:
        """Leaves out users' checks, so that a stored run gives the times that the live one did."""
        prompt = (each for each in self.cases() if not self._checks[each[0]].LAGS)
        return {(name, case.symptom.subject) for name, case in prompt}

    def obstacles(self) -> list[Case]:
        holders = (check for check in self._checks.values() if check.HOLDS_UP_JOBS)
        return [case for check in holders for case in check.watch.cases() if case.age > _IN_PASSING]

    def _ruling_on(self, job: str) -> Literal["finding", "doubt"] | None:
        watches = [check.watch for check in self._checks.values()]
        if any(watch.has_found(job) for watch in watches):
            return "finding"
        return "doubt" if any(watch.has_doubted(job) for watch in watches) else None

    # For a run that is under way

    def cases(self) -> Iterator[tuple[str, Case]]:
        for name, check in self._checks.items():
            yield from ((name, case) for case in check.watch.cases())

    @property
    def has_recovered(self) -> bool:
        """Tells whether the cluster has got over the last fault, by the users' checks too."""
        lagging = (check for check in self._checks.values() if check.LAGS)
        return self._stopwatch.is_clean and not any(check.watch.watched for check in lagging)

    @property
    def wants_a_rest(self) -> bool:
        return any(check.wants_a_rest() for check in self._checks.values())

    def persisting(self) -> list[Symptom]:
        """Returns the symptoms that are still there, and that more time would not clarify."""
        return [case.symptom for name, case in self.cases() if self.is_decided(name, case)]

    def looping_jobs(self) -> set[str]:
        return {each.job.key for each in self.persisting() if each.job and each.is_a_loop}

    def is_decided(self, check: str, case: Case) -> bool:
        """Whether it is a finding or a doubt makes no difference to a symptom that is waived."""
        if case.reported or not case.overdue:
            return case.reported
        signature = signature_of(check, case.symptom, self.scenario.target)
        return is_waived(signature, self.scenario, self._began.date)

    def suspicions(self) -> Iterator[str]:
        for check in self._checks.values():
            yield from check.suspicions()

    @property
    def doubts_raised(self) -> int:
        return self._doubts.raised + self._doubted.total

    def doubts_since(self, start: float) -> list[Doubt]:
        """Returns the unwaived doubts that were raised from then on, again or anew."""
        scenario, date = self.scenario, self._began.date
        doubted = self._doubted.first_of_each(start)
        doubts = [each for each in doubted if not is_waived(each.signature or "", scenario, date)]
        doubts += [doubt for at, doubt in self._doubts.latest if at >= start]
        return list({doubt.message: doubt for doubt in doubts}.values())

    @property
    def sightings(self) -> int:
        return self._findings.sightings

    @property
    def longest_period(self) -> float:
        periodic = self.state.families.periodic.values()
        return max((each.every for each in periodic if each.is_ticking), default=0.0)

    @property
    def longest_grace(self) -> float:
        return max((check.watch.grace for check in self._checks.values()), default=0.0)

    def has_violation(self) -> bool:
        expect = self.scenario.experiment.expect
        return any(fails_the_run(finding, expect) for finding in self.mark_waived())

    def mark_waived(self) -> list[Finding]:
        """Returns the findings so far."""
        findings = self._findings.all()
        apply_waivers(findings, Counter(), self.scenario, self._began.date)
        return findings

    # The result

    def result(self) -> Result:
        experiment, began, findings = self.scenario.experiment, self._began, self._findings.all()
        waivers, covered = apply_waivers(findings, self._doubted.counts, self.scenario, began.date)
        names = dict.fromkeys([*registry.check_names(), *self._idle])
        checks = {name: self._idle.get(name) or self._status(name, findings) for name in names}
        # A doubt adds nothing to a finding of its own signature that fails the run.
        failing = {finding.signature for finding in findings if not finding.waived}
        doubted = [each for each in self._doubted.first_of_each() if each.signature not in failing]
        unwaived = [each for each in doubted if each.signature not in covered]
        doubts = list({each.message: each for each in self._all_doubts(checks, unwaived)}.values())
        accounts, deliveries = self._books.totals(self.state)
        result = Result(
            experiment=experiment.name,
            variant=self.scenario.variant,
            target=self.scenario.target.name,
            runtime=began.runtime,
            seed=began.seed,
            speed=began.speed,
            verdict=verdict(findings, doubts),
            expected=False,
            exit=0,
            seconds=self.state.now,
            ready_at=self._ready_at,
            date=began.date,
            params=self.scenario.params,
            versions=began.versions,
            findings=findings,
            checks=checks,
            faults=list(self.tally.faults.values()),
            doubts=[doubt.message for doubt in doubts],
            doubt_details=doubts,
            waivers=waivers,
            coverage=self.tally.coverage(self.state),
            accounts=accounts,
            blind_spots=blind_spots(self.scenario.target),
            rebuilt_at=list(self._rebuilt_at),
            recovery=self._stopwatch.table(),
            deliveries=deliveries,
            waived_doubts=[each for each in doubted if each.signature in covered],
        )
        set_exit_status(result, experiment.expect)
        return result

    def _status(self, name: str, findings: list[Finding]) -> CheckResult:
        check = self._checks[name]
        if check.ASKED_BY and not check.examined:
            return CheckResult("not applicable", 0, f"needs the step {check.ASKED_BY}")
        status: Status = (
            "crashed" if check.broken else "pass" if check.examined else "not exercised"
        )
        if own := [finding for finding in findings if finding.check == name]:
            status = "waived" if all(finding.waived for finding in own) else "fail"
        return CheckResult(status, check.examined, check.note())

    def _all_doubts(self, checks: dict[str, CheckResult], late: list[Doubt]) -> list[Doubt]:
        doubts = list(self._doubts)
        if not self._doubts.ended:
            late.append(Doubt("internal", "the run was cut short: its history has no end"))
        elif not self._doubts.ended_early:
            late += [*self._blindness.at_the_end(), *self._loose_ends("the run ended")]
            late += [doubt for check in self._checks.values() for doubt in check.doubts()]
            if not (self.state.ready or doubts or late):
                late.append(Doubt("unready", "the cluster never became ready"))
        late += [
            Doubt(
                "unexercised",
                f"the check {name} is named by the experiment, but had nothing to judge",
            )
            for name in self.scenario.experiment.checks
            if self.state.ready and checks[name].status == "not exercised"
        ]
        late += [
            Doubt(
                "unexercised", f"the experiment sets `{key}` of {name}, which had nothing to judge"
            )
            for name, check in self._checks.items()
            if name in self.scenario.experiment.checks and checks[name].status == "pass"
            for key in check.unexercised()
        ]
        for doubt in late:
            doubt.at = doubt.at or self.state.now
        return doubts + late

    def _loose_ends(self, when: str) -> Iterator[Doubt]:
        """Yields what was never seen to end, on a cluster that is about to go."""
        if not self.state.ready:
            return
        # What no read has shown rests on old answers, if a node or the leader is reported gone.
        blind = any(symptom.blocks in ("node", "leader") for symptom in self.persisting())
        first: dict[str, Case] = {}
        looping = self.looping_jobs()
        for name, case in self.cases():
            stale = blind and case.since is None
            loops = case.symptom.job and case.symptom.job.key in looping
            if not (case.overdue or stale or loops):
                first.setdefault(name, case)
        for name, case in first.items():
            symptom, job = case.symptom, case.symptom.job
            said = f"{when} {why_undecided(case, self.state)}: {symptom.summary}"
            title = job.title if job else None
            signature = signature_of(name, symptom, self.scenario.target)
            yield Doubt("open", said, case.since or 0, symptom.node, title, signature=signature)
        yield from self._books.unaccounted(self.state)
