"""This module upgrades what an earlier release stored. No other code knows the old formats."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from chaos.checks.judging.registry import BUILT_IN
from chaos.checks.judging.verdict import set_exit_status, verdict
from chaos.history.events import Began, Event, Logged, Rebuilt
from chaos.history.result import Doubt, Result, Sighting
from chaos.spec.scenario import Scenario
from chaos.spec.units import Seconds


def upgraded_history(
    events: Iterable[Event], scenario: Scenario, stored: Result | None
) -> Iterator[Event]:
    """Adds what a history of format 1 lacks: its plugins, and the patterns that a line matched."""
    log = scenario.checks.settings("log")
    for event in events:
        if isinstance(event, Began) and stored:
            used = [name for name, check in stored.checks.items() if check.status != "off"]
            event.plugins = [name for name in used if name not in (*BUILT_IN, "rules")]
        elif isinstance(event, Logged) and log:
            event.patterns = [str(each) for each in log.forbid if each.search(event.line)]
        yield event


def upgraded_scenario(scenario: Scenario) -> Scenario:
    """Zeroes `start_timeout`, since a run of format 1 did not wait for a restarted node."""
    return replace(scenario, target=replace(scenario.target, start_timeout=Seconds(0)))


def drop_unawaited(result: Result, scenario: Scenario, stored: Result | None) -> None:
    """Drops the doubts about things that a run of format 1 did not wait for.

    Such a run went on only for the checks that had a finding, and never for a job.
    """
    awaited = {each.check for each in stored.findings} if stored else set(result.checks)
    result.doubt_details = [
        each
        for each in result.doubt_details
        if each.kind != "unaccounted"
        and (each.kind != "open" or (each.signature or "").partition(" ")[0] in awaited)
    ]
    result.doubts = [each.message for each in result.doubt_details]
    result.verdict = verdict(result.findings, result.doubt_details)
    set_exit_status(result, scenario.experiment.expect)


def upgraded_result(result: Result, events: Iterable[Event]) -> Result:
    """Fills in the fields that an older result lacks, from its sentences, evidence and events."""
    if len(result.doubt_details) < len(result.doubts):
        result.doubt_details = [Doubt("other", message) for message in result.doubts]
    for finding in result.findings:
        if not (finding.repeats or result.coverage.rebuilds):
            others = finding.evidence.get("subjects", [])[1:]
            finding.repeats = [Sighting(x, finding.since, finding.at) for x in others]
    if not (result.missing or result.surprises):
        for line in result.unmet:
            check, _, said = line.partition(" ")
            result.missing += [check] if said == "found nothing" else []
            result.surprises += [check] if said == "failed too" else []
    if len(result.rebuilt_at) < result.coverage.rebuilds:
        result.rebuilt_at = [each.t for each in events if isinstance(each, Rebuilt)]
    return result
