"""What a hunt's record means for its reader, in the same words in every report."""

from chaos.history.result import PASS, VIOLATION, Verdict
from chaos.report.rates import hit_rate
from chaos.report.words import span_of
from chaos.spec.text import plural
from chaos.store.hunt import Cause, HuntRecord, MomentRow

_KINDS = {"probe": "probing", "quiet": "watching"}


def verdict(record: HuntRecord) -> Verdict:
    if record.exit == VIOLATION or record.live_causes:
        return "fail"
    return "pass" if record.exit == PASS else "inconclusive"


def facts(record: HuntRecord) -> dict[str, str]:
    worthwhile = [row for row in record.moments if row.blows]
    windows = [row for row in worthwhile if row.window]
    kinds = [f"{count:,} {_KINDS.get(kind, kind)}" for kind, count in record.rounds.items()]
    asides = {"missed their moment": record.missed, "raised a doubt": record.unsound}
    said = {
        "moments": f"{len(record.moments):,} known, {len(record.discoveries):,} of them new; "
        f"{len(worthwhile):,} worth aiming at",
        "tried": f"{sum(bool(row.tried) for row in worthwhile):,} of those moments, and "
        f"{_share(worthwhile)} pairings with a fault",
        "windows": f"{len(windows):,}; {_share(windows)} pairings tried" if windows else "",
        "rounds": "; ".join(
            [", ".join(kinds) or "none", *(f"{n:,} {what}" for what, n in asides.items() if n)]
        ),
        "timers": "; ".join(record.timers),
    }
    return {label: text for label, text in said.items() if text}


def _share(rows: list[MomentRow]) -> str:
    tried, blows = sum(row.tried for row in rows), sum(row.blows for row in rows)
    return f"{tried:,} of {blows:,} ({tried / (blows or 1):.0%})"


def outlook(record: HuntRecord) -> str:
    """Whether another hunt is worth it."""
    late = sum(at > record.searched_until * 0.75 for at in record.discoveries)
    untried = sum(row.blows - row.tried for row in record.moments)
    if late:
        quarter = span_of(record.searched_until / 4)
        return f"still finding: {plural(late, 'new moment')} in the last {quarter} of searching"
    if untried:
        return f"no new moment lately, but {plural(untried, 'pairing')} not yet tried"
    return "no new moment lately, and every pairing has been tried"


def standing(cause: Cause) -> str:
    if cause.is_gone:
        return "known from before, and no longer shows"
    if cause.file:
        return f"{cause.file}: fails {hit_rate(cause.hits, cause.runs)}"
    return f"no reproducer: {cause.remark or 'it has not been confirmed'}"
