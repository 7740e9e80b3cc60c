"""This module gives a hunt the shape of runs' results, for the reports that are made of those."""

import re
from pathlib import Path

from msgspec.structs import replace

from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION, Finding, Result
from chaos.report.wording.hunt_words import shortfall, status_of, verdict_of
from chaos.store.hunt import Cause, HuntRecord


def whole_result(record: HuntRecord, runs: list[Result]) -> Result:
    """Returns a result with one finding for each signature, however many runs showed it."""
    findings = {x.signature: x for cause in record.proven_causes for x in _as_recorded(cause)}
    doubted = record.unproven_signatures
    findings |= {x.signature: x for run in runs for x in run.findings if x.signature not in doubted}
    exercised = {
        name: check
        for run in runs
        for name, check in run.checks.items()
        if not run.doubts and check.status in ("pass", "fail", "waived")
    }
    whole = _result(record, record.name, status_of(record), _doubts(record))
    return replace(whole, seconds=record.seconds, findings=[*findings.values()], checks=exercised)


def results_for_ci(
    record: HuntRecord, runs: dict[str, Result], status: int
) -> list[tuple[Path | None, Result]]:
    """Returns the search, and each cause with its file. The worst agrees with `status`.

    `runs` are by their folder's name. `status` is the command's, which a signal may have set.
    """
    of_causes = VIOLATION if status_of(record) == VIOLATION else min(status, INCONCLUSIVE)
    if status == VIOLATION and record.proven_causes:
        of_search = INCONCLUSIVE if record.why_no_search else PASS
    else:
        of_search = min(status, INCONCLUSIVE)
    search = _result(record, f"{record.name}: the search", of_search, _doubts(record))
    results: list[tuple[Path | None, Result]] = [(None, replace(search, seconds=record.seconds))]
    for cause in record.proven_causes:
        file = Path(cause.file) if cause.file else None
        result = _result(record, file.stem if file else cause.signatures[0], of_causes, [])
        result.findings = _as_recorded(cause)[:1]
        run = runs.get(cause.run)
        if run and (own := [x for x in run.violations if x.signature in cause.signatures]):
            # What its experiment expected of that one run does not count in a hunt.
            result = replace(
                run,
                experiment=result.experiment,
                verdict=result.verdict,
                exit=result.exit,
                expected=result.expected,
                findings=own,
                expect=[],
                unmet=[],
                missing=[],
            )
        results.append((file, result))
    return results


def _doubts(record: HuntRecord) -> list[str]:
    return list(dict.fromkeys(filter(None, [shortfall(record), *record.doubts])))


def _result(record: HuntRecord, name: str, status: int, doubts: list[str]) -> Result:
    return Result(
        experiment=name,
        target=record.target,
        runtime=record.runtime,
        seed=record.seed,
        date=record.date,
        verdict=verdict_of(status),
        expected=status == PASS,
        exit=status,
        seconds=0,
        doubts=doubts,
    )


def _as_recorded(cause: Cause) -> list[Finding]:
    """Rebuilds a cause's findings if no run is at hand. A signature begins with its check."""
    return [
        Finding(re.split("[ :]", signature)[0], None, "", 1, 0, cause.summary, signature)
        for signature in cause.signatures
    ]
