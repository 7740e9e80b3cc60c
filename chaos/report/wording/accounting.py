"""Every report uses these words for where the jobs and the faults of a run went."""

from chaos.history.result import FaultResult, Result
from chaos.report.wording.words import asked_length, name_fault
from chaos.spec.text import one_line, plural

_WAYS = 5
_OVER_BY, _LEAST_OVER = 0.1, 0.2
"""A fault ran over if it did so by this share of its length, and by so many seconds."""


def account_of_jobs(result: Result) -> list[str]:
    """Returns the sums, and a line for each reason why jobs were not judged or submitted."""
    accounts = result.accounts
    if accounts is None:
        counts = result.coverage.jobs
        return [", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"]
    sums = {
        "explained by a fault": accounts.explained,
        "in findings": accounts.in_findings,
        "refused": accounts.refused,
        "not judged": sum(accounts.not_judged.values()),
    }
    parts = [f"{accounts.as_asked:,} ended as asked"]
    parts += [f"{count:,} {name}" for name, count in sums.items() if count]
    return [
        f"{accounts.submitted:,} submitted: {', '.join(parts)}",
        *filter(None, [deliveries_of(result)]),
        *(f"not judged: {count:,} {why}" for why, count in accounts.not_judged.items()),
        *(f"not submitted: {count:,}, as {why}" for why, count in accounts.withheld.items()),
    ]


def deliveries_of(result: Result) -> str:
    """Words the jobs that were not done exactly once, if the run counted them."""
    if (counts := result.deliveries) is None or result.ready_at is None:
        return ""
    twice, wrong = counts.finished_twice, counts.wrong_end
    parts = [
        f"{counts.never_finished:,} never finished",
        "repeats not seen" if twice is None else f"{twice:,} finished twice",
        "statuses not seen" if wrong is None else f"{wrong:,} shown with the wrong end",
    ]
    return f"{', '.join(parts)} (delivery: {counts.promise or 'not stated'})"


def delivery_cells(result: Result) -> list[str]:
    """Returns the three counts for a table, with a dash for one that was not taken."""
    counts = result.deliveries if result.ready_at is not None else None
    cells = (
        [counts.never_finished, counts.finished_twice, counts.wrong_end] if counts else [None] * 3
    )
    return ["-" if count is None else f"{count:,}" for count in cells]


def account_of_faults(result: Result) -> list[str]:
    """Returns a line for the sums, and one each for overruns, bypasses and exits."""
    effective = sum(fault.effective for fault in result.faults)
    others = {
        "idle": sum(fault.idle for fault in result.faults),
        "skipped": sum(result.coverage.skipped.values()),
    }
    parts = [f"{count} {name}" for name, count in others.items() if count]
    lines = [", ".join([f"{effective} of {len(result.faults)} took effect", *parts])]
    lines += _overruns(result.faults)
    if ways := list(dict.fromkeys(way for fault in result.faults for way in fault.bypasses)):
        more = f", and {len(ways) - _WAYS} more" if len(ways) > _WAYS else ""
        lines.append(f"not slowed, as no proxy carried it: {', '.join(ways[:_WAYS])}{more}")
    if revivals := result.coverage.revivals:
        counts = ", ".join(f"{node} {plural(count, 'time')}" for node, count in revivals.items())
        lines.append(f"exited unasked, to be started again: {counts}")
    return lines


def _overruns(faults: list[FaultResult]) -> list[str]:
    over = []
    for fault in faults:
        if (asked := asked_length(fault)) and fault.until is not None:
            excess = fault.until - fault.at - asked
            if excess > max(asked * _OVER_BY, _LEAST_OVER):
                over.append((excess, asked, one_line(name_fault(fault), 60)))
    if not over:
        return []
    excess, asked, name = max(over)
    worst = f"{name} took {asked + excess:.1f}s from start to undo, not {asked:g}s"
    return [f"{len(over)} ran over; at worst, {worst}" if over[1:] else worst]


def what_it_cannot_show(result: Result) -> str:
    return f"this target cannot show {'; '.join(result.blind_spots)}" if result.blind_spots else ""
