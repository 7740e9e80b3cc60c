"""Where the jobs and the faults of a run went, in the same words in every report."""

from chaos.history.result import Result
from chaos.spec.text import plural

_WAYS = 5


def account_of_jobs(result: Result) -> list[str]:
    """A line for the sums, and one for each reason why jobs were not judged or not submitted."""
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
        *(f"not judged: {count:,} {why}" for why, count in accounts.not_judged.items()),
        *(f"not submitted: {count:,}, as {why}" for why, count in accounts.withheld.items()),
    ]


def account_of_faults(result: Result) -> list[str]:
    """A line for the sums, and one each for what went round them and what they made exit."""
    effective = sum(fault.effective for fault in result.faults)
    others = {
        "idle": sum(fault.idle for fault in result.faults),
        "skipped": sum(result.coverage.skipped.values()),
    }
    parts = [f"{count} {name}" for name, count in others.items() if count]
    lines = [", ".join([f"{effective} of {len(result.faults)} took effect", *parts])]
    if ways := list(dict.fromkeys(way for fault in result.faults for way in fault.bypasses)):
        more = f", and {len(ways) - _WAYS} more" if len(ways) > _WAYS else ""
        lines.append(f"not slowed, as no proxy carried it: {', '.join(ways[:_WAYS])}{more}")
    if revivals := result.coverage.revivals:
        counts = ", ".join(f"{node} {plural(count, 'time')}" for node, count in revivals.items())
        lines.append(f"exited unasked, to be started again: {counts}")
    return lines


def what_it_cannot_show(result: Result) -> str:
    return f"this target cannot show {'; '.join(result.blind_spots)}" if result.blind_spots else ""
