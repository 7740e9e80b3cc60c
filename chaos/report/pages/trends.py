"""This module shows how each signature fares from night to night."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from chaos.history.result import Finding, Result
from chaos.report.wording.comparison import params_apart
from chaos.report.wording.hunt_words import verdict_of
from chaos.report.wording.outcome import excuse_of, gravest_first
from chaos.store.hunt import HuntRecord

_PAUSE, _LONGEST_NIGHT = timedelta(hours=4), timedelta(hours=20)
Standing = Literal["new", "recurring", "not retested", "gone"]
_ORDER = ("new", "recurring", "not retested", "gone")


class IndexedRun(NamedTuple):
    """This is a run, or a whole hunt, which counts as one."""

    name: str
    """This is the path from the page's folder to the run's."""
    began: datetime
    result: Result | None
    link: str = ""
    problem: str = ""
    hunt: HuntRecord | None = None
    inner: Sequence["IndexedRun"] = ()
    """These are a hunt's own runs, oldest first."""

    @property
    def status(self) -> str:
        return verdict_of(self.result.exit) if self.result else "unreadable"

    def link_to(self, signature: str) -> str:
        """Links to the card of that finding, or else to the page."""
        for run in reversed(self.inner) if self.hunt else [self]:
            findings = gravest_first(run.result) if run.result and run.link else []
            for number, finding in enumerate(findings, 1):
                if finding.signature == signature:
                    return f"{run.link}#finding-{number}"
        return self.link


class Hits(NamedTuple):
    hits: int
    runs: int
    """So many runs showed the signature, or could have."""
    link: str = ""


class Trend(NamedTuple):
    target: str
    finding: Finding
    """This is the latest finding with the signature."""
    link: str
    experiments: list[str]
    standing: Standing
    nights: list[Hits]
    excuse: str
    """This says why the signature failed no run in the last night that saw it, if it did not."""

    @property
    def by_run(self) -> Hits:
        return Hits(sum(n.hits for n in self.nights), sum(n.runs for n in self.nights))

    @property
    def by_night(self) -> Hits:
        return Hits(sum(n.hits > 0 for n in self.nights), sum(n.runs > 0 for n in self.nights))


def split_nights(runs: list[IndexedRun]) -> list[list[IndexedRun]]:
    """Returns nights, oldest first. Pauses part them, as midnight would cut through shards."""
    nights: list[list[IndexedRun]] = []
    busy_until = datetime.min.replace(tzinfo=UTC)
    for run in sorted(runs, key=lambda run: run.began):
        if run.began - busy_until > _PAUSE or run.began - nights[-1][0].began > _LONGEST_NIGHT:
            nights.append([])
        nights[-1].append(run)
        seconds = run.result.true_seconds if run.result else 0
        busy_until = max(busy_until, run.began + timedelta(seconds=seconds))
    return nights


def systems(nights: list[list[IndexedRun]]) -> Callable[[Result], str]:
    """Names what a run tested: its target, and the params that not all its runs share."""
    results = (run.result for night in nights for run in night if run.result)
    apart = params_apart(results, lambda each: each.target)
    return lambda result: f"{result.target} with {x}" if (x := apart(result)) else result.target


def trends(nights: list[list[IndexedRun]]) -> list[Trend]:
    sightings: dict[tuple[str, str], list[tuple[IndexedRun, Result, Finding]]] = defaultdict(list)
    system_of = systems(nights)
    runs = [run for night in nights for run in night]
    tests = {x.name: (system_of(x.result), x.result.title) for x in runs if x.result}
    for run in runs:
        if result := run.result:
            for finding in result.findings:
                sightings[tests[run.name][0], finding.signature].append((run, result, finding))
    found = []
    for (target, _), seen in sightings.items():
        latest, _, finding = seen[-1]
        experiments = sorted({result.title for _, result, _ in seen})
        tested = {(target, each) for each in experiments}
        showed = {run.name for run, _, _ in seen}
        # An unreadable run could be of any experiment.
        own = [[x for x in night if not x.result or tests[x.name] in tested] for night in nights]
        hits = [_hits(night, showed, finding) for night in own]
        standing = _standing(hits, own[-1], experiments, finding.check)
        link = latest.link_to(finding.signature)
        last_seen = next(night.hits for night in reversed(hits) if night.hits)
        excuses = [excuse_of(result, each) for _, result, each in seen[-last_seen:]]
        excuse = excuses[-1] if all(excuses) else ""
        found.append(Trend(target, finding, link, experiments, standing, hits, excuse))
    return sorted(found, key=lambda t: (_ORDER.index(t.standing), bool(t.excuse), -t.by_run.hits))


def _could_show(run: IndexedRun, check: str) -> bool:
    if run.result is None or run.result.doubts or check not in run.result.checks:
        return False
    return run.result.checks[check].status in ("pass", "fail", "waived")


def _hits(runs: list[IndexedRun], showed: set[str], finding: Finding) -> Hits:
    hits = [run for run in runs if run.name in showed]
    misses = sum(run.name not in showed and _could_show(run, finding.check) for run in runs)
    return Hits(len(hits), len(hits) + misses, hits[-1].link_to(finding.signature) if hits else "")


def _standing(
    hits: list[Hits], last: list[IndexedRun], experiments: list[str], check: str
) -> Standing:
    if hits[-1].hits:
        return "recurring" if any(night.hits for night in hits[:-1]) else "new"
    retested = {run.result.title for run in last if run.result and _could_show(run, check)}
    doubtful = any(run.result is None or run.result.doubts for run in last)
    return "gone" if retested >= set(experiments) and not doubtful else "not retested"
