"""This module says where and when a finding showed again."""

from itertools import groupby

from chaos.checks.judging.findings import SUBJECTS
from chaos.history.result import Finding, Sighting

_ONE_MOMENT = 1.0


def name_subjects(finding: Finding) -> str:
    """Names the subjects, and says so if the list may lack some."""
    subjects = finding.evidence.get("subjects", [])
    named = sum(each.subject in subjects for each in finding.sightings)
    more = finding.count - max(named, len(subjects)) if len(subjects) >= SUBJECTS else 0
    return ", ".join(subjects) + (f", and {more:,} more" if more > 0 else "")


def name_rounds(finding: Finding) -> str:
    """Names the rounds as in "1 to 3, 7", if the finding showed in several."""
    rounds = sorted({each.round for each in finding.sightings if each.round is not None})
    stretches = [
        [number for _, number in stretch]
        for _, stretch in groupby(enumerate(rounds), key=lambda pair: pair[1] - pair[0])
    ]
    names = (f"{x[0]} to {x[-1]}" if len(x) > 2 else ", ".join(map(str, x)) for x in stretches)
    return ", ".join(names) if len(rounds) > 1 else ""


def repeats_to_mark(finding: Finding, room: int) -> list[Sighting]:
    """Returns a repeat for each moment on each node, thinned evenly if there is no room."""
    marked_at, repeats = {finding.node: finding.at}, []
    for each in finding.repeats:
        if each.at - marked_at.get(each.node, finding.at) >= _ONE_MOMENT or (
            each.node is not None and each.node not in marked_at
        ):
            marked_at[each.node] = each.at
            repeats.append(each)
    kept = min(room, len(repeats))
    return [repeats[(number + 1) * len(repeats) // kept - 1] for number in range(kept)]
