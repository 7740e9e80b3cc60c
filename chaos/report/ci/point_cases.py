"""A sweep's JUnit has a case for each point of a job's life."""

from chaos.report.ci.junit import Case
from chaos.report.wording.points import in_words
from chaos.store.hunt import HuntRecord, PointRow


def point_cases(record: HuntRecord) -> list[Case]:
    """A hunt tries only some points, so only a sweep has them."""
    return (
        [_case(row, record.unproven_signatures) for row in record.points] if record.is_sweep else []
    )


def _case(row: PointRow, unproven: set[str]) -> Case:
    name, lines = f"{row.kind}: {row.words}", {}
    for fault, outcome in row.outcomes.items():
        is_a_doubt = outcome.status == "fail" and unproven.issuperset(outcome.signatures)
        lines[f"{fault}: {in_words(outcome)}"] = "inconclusive" if is_a_doubt else outcome.status
    text = "\n".join(lines)
    if failing := [line for line, status in lines.items() if status == "fail"]:
        return Case(name, "failure", failing[0], text)
    unjudged = [line for line, status in lines.items() if status in ("inconclusive", "untried")]
    return Case(name, "error" if unjudged else None, "".join(unjudged[:1]), text)
