"""From a finding to a reproducer: confirming it, making it plain, and measuring it."""

import math
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from chaos.cluster.lease import Lease
from chaos.history.result import Result
from chaos.hunt.logbook import Logbook
from chaos.hunt.probe import Probe, Writer
from chaos.hunt.terms import RUNNER, Blow
from chaos.report.rates import hit_rate
from chaos.run.interruption import Interruption
from chaos.search.bench import Bench, Measured
from chaos.search.edits import Steps
from chaos.search.pool import Pool
from chaos.search.shrink import EVERY_TIME, FEWER_FAULTS, Candidate, Quorum, StartingPoint, shrink
from chaos.search.shrunk import starting_points, write_experiment
from chaos.search.suspects import undoing
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.checks import Checks
from chaos.spec.dump import to_data
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.units import Count, Duration
from chaos.spec.workload import Workload
from chaos.store.hunt import Cause
from chaos.store.stored import StoredRun

_RUNS, _FEWEST_RUNS = 6, 3
_RELIABLE = 0.8
"""Measured. That leaves a margin for the two runs in three that we promise."""
_MOST_REPEATS = 15
_WATCH = 30.0


class Lead(NamedTuple):
    """A cause that has no reproducer yet, or an old one to check."""

    cause: Cause
    probes: tuple[Probe, ...] = ()
    """Those since its cluster last settled, the latest first."""
    seconds: float = 60.0
    """About how long one run of it takes."""
    was_retried: bool = False
    """Its job was."""
    job: str = ""


class Explanation(NamedTuple):
    run: Result | None = None
    """One of its reproducer's, if it has a reproducer."""
    is_there: bool | None = None
    """None if the runs could not tell."""


class Explainer:
    def __init__(
        self, scenario: Scenario, writer: Writer, book: Logbook, caught: Interruption
    ) -> None:
        self._scenario, self._writer, self._book, self._caught = scenario, writer, book, caught
        self._runtime, self._folder = book.settings.runtime, book.folder
        self._pool = Pool(book.settings.jobs)
        self.strays: list[tuple[str, Steps, Result]] = []
        """Other signatures that showed meanwhile, each with the steps and the run that did."""

    def explain(self, lead: Lead, budget: float) -> Explanation:
        """Fills the cause in."""
        cause = lead.cause
        with self._bench(cause, budget) as bench:
            if not (best := self._confirm(lead, bench)):
                has_tried = bench.clear_misses >= _FEWEST_RUNS
                cause.remark = (
                    "it did not show again" if has_tried else "too few runs came to a verdict"
                )
                return Explanation(is_there=False if has_tried else None)
            measured = self._measure(bench, best)
            if measured.runs >= _FEWEST_RUNS and not _is_reliable(measured):
                measured = self._measure(bench, best := _repeated(best, measured))
            if _is_reliable(measured):
                cause.steps, cause.workload = to_data(best.steps), to_data(best.workload)
                return Explanation(self._adopt(cause, measured), True)
        too_rare = f"its reproducer failed only {len(measured.hits)} of {measured.runs} runs"
        cause.remark = (
            too_rare if measured.runs >= _FEWEST_RUNS else "no time was left to measure it"
        )
        return Explanation(is_there=True)

    def check_again(self, cause: Cause, budget: float) -> Explanation:
        """For one that has a reproducer from an earlier hunt."""
        with self._bench(cause, budget) as bench:
            try:
                measured = self._measure(bench, self._candidate(cause), _FEWEST_RUNS)
            except BadInput:  # The target has changed, so the search must find it anew.
                return Explanation()
            if len(measured.hits) > 1:
                return Explanation(self._adopt(cause, measured), True)
        if measured.hits:  # It has become rarer, so its reproducer must be made anew.
            cause.hits = cause.runs = 0
            return self.explain(Lead(cause), self._book.left)._replace(is_there=True)
        return Explanation(is_there=False if bench.clear_misses == _FEWEST_RUNS else None)

    def write(self, cause: Cause, shown: Result, output: Path) -> None:
        """Raises OSError."""
        signature = cause.signatures[0]
        words = "-".join(re.findall(r"[a-z0-9]+", signature.lower()))[:60].rstrip("-")
        file = output / f"{words}-{zlib.crc32(signature.encode(errors='replace')):08x}.yaml"
        lines = [
            f"Hit rate and 95% interval ({self._runtime}): {hit_rate(cause.hits, cause.runs)}."
        ]
        others = dict.fromkeys(x.signature for x in shown.violations if x.signature != signature)
        lines += [f"Also shows {other}" for other in others]
        # To name a check that meets no occasion is a doubt, so it could never pass once fixed.
        named = self._scenario.experiment.checks
        idle = {name for name, check in shown.checks.items() if check.status == "not exercised"}
        checks = Checks({name: each for name, each in named.items() if name not in idle})
        output.mkdir(parents=True, exist_ok=True)
        scenario = self._scenario.changed(checks=checks)
        write_experiment(scenario, signature, self._candidate(cause), file, "\n".join(lines))
        cause.file = str(file)

    def _steps(self, probe: Probe) -> Steps:
        return self._writer.steps(probe, optional=False)

    def _say(self, text: str) -> None:
        self._book.say(text, "dim")
        self._book.show([text])

    def _candidate(self, cause: Cause) -> Candidate:
        workload = build(Workload, cause.workload) if cause.workload else self._scenario.workload
        return Candidate(build(list[s.Step], cause.steps), workload)

    @contextmanager
    def _bench(self, cause: Cause, budget: float) -> Iterator[Bench]:
        write = partial(write_experiment, self._scenario, cause.signatures[0])
        scratch = Lease()  # If we are killed, the next run clears it away.
        arguments = (self._runtime, scratch.folder, self._pool, budget, self._caught, self._say)
        try:
            yield (bench := Bench(write, cause.signatures, *arguments))
            for other, (scenario, result) in bench.strays.items():
                if other not in cause.signatures:
                    self.strays.append((other, scenario.experiment.steps, self._kept(result)))
        finally:
            scratch.release()

    def _kept(self, result: Result) -> Result:
        if Path(result.path).parent != self._folder:
            result.path = str(shutil.move(result.path, self._folder))
        return result

    def _confirm(self, lead: Lead, bench: Bench) -> Candidate | None:
        """The probe may have met its bug by luck, so one hit is enough only if nothing is surer."""
        cause, workload = lead.cause, self._scenario.workload
        guesses = [self._candidate(cause).steps] if cause.steps else []
        from_the_run = self._starting_points(cause)
        earlier = [self._steps(probe) for probe in lead.probes[1:]]
        # Some symptoms show only while the workload goes on.
        busy = [[*steps, s.Sleep(Duration.of(self._scenario.linger))] for steps in guesses]
        longer = map(self._writer.with_a_long_job, lead.probes[:1] if lead.job else ())
        probes = [
            StartingPoint("confirming", guesses, Quorum(2, 3, 0.3)),
            StartingPoint("hitting a retried job", self._on_a_retry(lead), Quorum(2, 3, 0.35)),
            StartingPoint("hitting a longer job", longer, Quorum(2, 3, 0.4)),
            StartingPoint("trying the probes before it", earlier, Quorum(2, 2, 0.4)),
            *islice(from_the_run, 1),
            StartingPoint("trying it again", guesses + busy + earlier, Quorum(1, 4, 0.5)),
        ]
        plainer = ("trying with less", partial(self._plainer, lead.probes), EVERY_TIME)
        if best := shrink(probes, workload, bench, lambda _: None, [plainer]):
            return best
        in_a_row = [step for probe in reversed(lead.probes) for step in self._steps(probe)]
        together = [StartingPoint("trying them in a row", [in_a_row], Quorum(1, 3))] * bool(earlier)
        return shrink(chain(together, from_the_run), workload, bench, lambda _: None, FEWER_FAULTS)

    def _on_a_retry(self, lead: Lead) -> Iterator[Steps]:
        """A busy cluster has such jobs, and a fresh one has none."""
        if not lead.was_retried:
            return
        retried = s.Wait(state="running", retries=1, timeout=Duration.of(_WATCH * 2))
        for probe in lead.probes[:1]:
            for alone in self._unaimed(probe) or [probe]:
                yield [retried, *self._steps(alone)[1:]]

    def _starting_points(self, cause: Cause) -> Iterator[StartingPoint]:
        """The first are the faults, each aimed at the line that came before it."""
        if cause.run:
            stored = StoredRun(self._folder / cause.run)
            result = stored.result()
            for finding in result.findings:
                if finding.signature == cause.signatures[0] and finding.round:
                    yield from starting_points(stored, self._scenario, result, finding)

    def _unaimed(self, probe: Probe) -> list[Probe]:
        """Each fault of an aimed probe, at any time."""
        return [
            Probe((), (), Blow(shot.blow.fault, self._writer.role(shot), shot.blow.long))
            for shot in probe.shots
            if probe.moments and shot.blow.victim != RUNNER
        ]

    def _plainer(self, probes: tuple[Probe, ...], best: Candidate) -> Iterator[Candidate]:
        """With no fault, with one that is not aimed, or without its first."""
        probe = next((each for each in probes if best.steps == self._steps(each)), None)
        if probe is None:
            return
        yield best._replace(steps=[s.Sleep(Duration.of(_WATCH))])
        yield from (best._replace(steps=self._steps(alone)) for alone in self._unaimed(probe))
        # A moment may only have seemed to need its route, having come by itself meanwhile.
        if probe.route:
            yield best._replace(steps=self._steps(probe._replace(route=probe.route[1:])))

    def _measure(self, bench: Bench, candidate: Candidate, runs: int = _RUNS) -> Measured:
        self._say(f"measuring its hit rate, over {runs} runs")
        return bench.measure(candidate, runs, whole=True)

    def _adopt(self, cause: Cause, measured: Measured) -> Result:
        """Takes the signatures that the reproducer shows, and keeps its most telling run."""
        shown = Counter(x.signature for result in measured.hits for x in result.violations)
        signatures = dict.fromkeys([*cause.signatures, *shown])
        cause.signatures = sorted(signatures, key=lambda each: each not in shown)
        cause.hits, cause.runs = cause.hits + len(measured.hits), cause.runs + measured.runs
        cause.remark = ""
        result = self._kept(max(measured.hits, key=lambda each: len(each.violations)))
        cause.run = Path(result.path).name
        return result


def _is_reliable(measured: Measured) -> bool:
    return measured.runs >= _FEWEST_RUNS and len(measured.hits) >= _RELIABLE * measured.runs


def _repeated(candidate: Candidate, measured: Measured) -> Candidate:
    """Often enough to hit in 19 runs of 20."""
    odds = (len(measured.hits) + 0.5) / (measured.runs + 1.5)
    times = min(max(math.ceil(math.log(0.05) / math.log(1 - odds)), 2), _MOST_REPEATS)
    steps = candidate.steps
    if len(steps) == 1 and isinstance(steps[0], s.Repeat):
        return candidate._replace(
            steps=[replace(steps[0], times=Count.of(steps[0].times.high * 2))]
        )
    is_undone = any(isinstance(step, s.Undo) for step in steps)
    once = [*steps, s.Settle(), *([] if is_undone else undoing(steps))]
    return candidate._replace(steps=[s.Repeat(Count.of(times), once)])
