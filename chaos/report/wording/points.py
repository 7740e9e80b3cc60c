"""Every report gets from here the points of a job's life, and what each fault did there."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from chaos.spec.text import plural
from chaos.store.hunt import HuntRecord, PointOutcome, PointRow

_WORDS = {
    "pass": "did no harm",
    "fail": "led to a finding",
    "waived": "led to a waived finding",
    "inconclusive": "could not be judged",
    "untried": "were not tried",
}


class Life(NamedTuple):
    kind: str
    points: list[PointRow]


def lives(record: HuntRecord) -> list[Life]:
    return [Life(kind, list(rows)) for kind, rows in groupby(record.points, lambda row: row.kind)]


def fault_names(record: HuntRecord) -> list[str]:
    names = {fault for row in record.points for fault in row.outcomes}
    return sorted(names, key=lambda name: (name.startswith("kill"), name))


def not_tried(record: HuntRecord) -> list[tuple[str, list[str]]]:
    """Returns the messages that were heard and are no points, each group with its reason."""
    groups = {
        "that a cluster with no job sends too": record.at_rest,
        "that came for only some jobs": record.irregular,
        "of a spare node that we read from": record.like_our_reads,
    }
    return [(why, messages) for why, messages in groups.items() if messages]


def point_facts(record: HuntRecord) -> dict[str, str]:
    counts = Counter[str](each.status for row in record.points for each in row.outcomes.values())
    parts = ", ".join(f"{counts[x]:,} {said}" for x, said in _WORDS.items() if x in counts)
    faults = f"{plural(len(record.points), 'point')} and {plural(counts.total(), 'fault')}"
    landed = f"{record.landed_on_points:,} of {record.aimed_at_points:,} faults met their point"
    return {
        "points": f"{faults}: {parts}" if record.points else "",
        "aim": landed if record.aimed_at_points else "",
        "not tried": "; ".join(
            f"{plural(len(messages), 'message')} {why}" for why, messages in not_tried(record)
        ),
        "no points": "; ".join(record.unread),
    }


def cause_number(record: HuntRecord, row: PointRow, outcome: PointOutcome) -> int:
    """Returns the number of the outcome's likeliest cause, from 1, or 0 if it has none."""
    causes = [
        (number, cause)
        for number, cause in enumerate(record.causes, 1)
        if set(cause.signatures) & set(outcome.signatures)
    ]
    return max(causes, key=lambda each: row.kind in each[1].faults, default=(0,))[0]


def in_words(outcome: PointOutcome) -> str:
    words = {"pass": outcome.said or "no harm", "untried": "not tried"}
    return words.get(outcome.status) or "; ".join(outcome.signatures) or outcome.said
