"""Every report uses these words for what a hunt's record means."""

import shlex
from pathlib import Path

from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION, Verdict
from chaos.report.wording.points import point_facts
from chaos.report.wording.rates import hit_rate, runs_to_hit
from chaos.report.wording.words import span_of
from chaos.spec.bind import build
from chaos.spec.dump import in_words
from chaos.spec.steps import Step, Wait, holding
from chaos.spec.text import plural
from chaos.store.hunt import Cause, HuntRecord, MomentRow

_KINDS = {"probe": "probing", "quiet": "watching"}


def status_of(record: HuntRecord) -> int:
    """Returns the hunt's exit status, or what is known so far if it has not ended."""
    if record.exit is None:
        return VIOLATION if record.proven_causes else INCONCLUSIVE
    return record.exit


def verdict_of(status: int) -> Verdict:
    return "pass" if status == PASS else "fail" if status == VIOLATION else "inconclusive"


def verdict(record: HuntRecord) -> Verdict:
    return verdict_of(status_of(record))


def shortfall(record: HuntRecord) -> str:
    """Says why the hunt may have missed something."""
    if record.exit is None:
        return "this hunt has not ended: it is under way, or was killed"
    return record.why_no_search


def found(record: HuntRecord) -> str:
    """Says in a few words what the hunt has found."""
    if causes := record.proven_causes:
        return plural(len(causes), "cause")
    if causes := record.live_causes:
        return f"{plural(len(causes), 'cause')} seen only at speed"
    return "no finding that is not waived" if record.waived else "no finding"


def reason(record: HuntRecord) -> str:
    """Says in a few words why the hunt has its verdict."""
    if causes := record.proven_causes:
        return f"{found(record)}: {'; '.join(x.signatures[0] for x in causes)}"
    return shortfall(record) or found(record)


def time_shares(record: HuntRecord) -> list[tuple[str, float, float]]:
    """Returns each phase, with its seconds and its share of all the clusters' time."""
    whole = sum(record.spent.values())
    return [(phase, spent, spent / whole) for phase, spent in record.spent.items() if spent > 0]


def facts(record: HuntRecord) -> dict[str, str]:
    worthwhile = [row for row in record.moments if row.choices]
    windows = [row for row in worthwhile if row.window]
    kinds = [f"{count:,} {_KINDS.get(kind, kind)}" for kind, count in record.rounds.items()]
    asides = {"missed their moment": record.missed, "raised a doubt": record.unsound}
    of_moments = {
        "moments": f"{len(record.moments):,} known, {len(record.discoveries):,} of them new; "
        f"{len(worthwhile):,} worth aiming at",
        "tried": f"{sum(bool(row.tried) for row in worthwhile):,} of those moments, and "
        f"{_share(worthwhile)} pairings with a fault",
        "windows": f"{len(windows):,}; {_share(windows)} pairings tried" if windows else "",
    }
    said = (
        ({} if record.is_sweep else of_moments)
        | point_facts(record)
        | {
            "rounds": "; ".join(
                [", ".join(kinds) or "none", *(f"{n:,} {what}" for what, n in asides.items() if n)]
            ),
            "time": ", ".join(
                f"{phase} {span_of(spent)} ({share:.0%})"
                for phase, spent, share in time_shares(record)
            ),
            "timers": "; ".join(record.timers),
            "speed": _speeds(record),
        }
    )
    return {label: text for label, text in said.items() if text}


def _speeds(record: HuntRecord) -> str:
    if max(record.speeds, default=1) == 1:
        return ""
    return "; ".join(filter(None, [", then ".join(map(str, record.speeds)), record.why_slower]))


def _share(rows: list[MomentRow]) -> str:
    tried, choices = sum(row.tried for row in rows), sum(row.choices for row in rows)
    return f"{tried:,} of {choices:,} ({tried / (choices or 1):.0%})"


def outlook(record: HuntRecord) -> str:
    """Says whether another hunt is worth it."""
    if not any(record.rounds.values()):
        return "unknown, as no round was played"
    if record.is_sweep:
        if shortfall(record):
            return "some points are left, or unjudged"
        return f"every point{' of this shard' * (record.shard[1] > 1)} has been tried"
    late = sum(at > record.searched_until * 0.75 for at in record.discoveries)
    untried = sum(row.choices - row.tried for row in record.moments)
    if late:
        quarter = span_of(record.searched_until / 4)
        return f"still finding: {plural(late, 'new moment')} in the last {quarter} of searching"
    if record.single_jobs_left:
        return f"{plural(record.single_jobs_left, 'single-job round')} not yet played"
    if untried:
        return f"no new moment lately, but {plural(untried, 'pairing')} not yet tried"
    if not any(row.choices for row in record.moments):
        return "unknown, as no moment worth aiming at was seen"
    if shortfall(record):
        return "unknown, as this hunt fell short"
    return "no new moment lately, and every pairing has been tried"


def waived(record: HuntRecord) -> list[str]:
    """Other faults than those of the known bug may mean a second bug behind its waiver."""
    return [
        f"{signature} (after {'; or '.join(after)})"
        if (after := record.waived_after.get(signature))
        else signature
        for signature in record.waived
    ]


def aim_of(cause: Cause) -> str:
    """Puts steps that hold a message on one line, as one signature may have several such."""
    steps = build(list[Step], cause.steps or [])
    aimed = (step for step in steps if not (isinstance(step, Wait) and step.no_tick_for))
    return "; ".join(map(in_words, aimed)) if any(map(holding, steps)) else ""


def standing(cause: Cause) -> str:
    if cause.is_gone:
        return "known from before, and no longer shows"
    if not cause.file:
        return f"no reproducer: {cause.remark or 'it has not been confirmed'}"
    rate = f"fails {hit_rate(cause.hits, cause.runs)}" if cause.runs else "not measured"
    doubt = f"a doubt, as it has shown only at speed {cause.speed}" if cause.speed > 1 else ""
    return "; ".join(filter(None, [f"{cause.file}: {rate}", cause.remark, doubt]))


def notes(record: HuntRecord) -> list[str]:
    """Returns what a CI report says beside its verdicts."""
    said = [*facts(record).items(), ("outlook", outlook(record))]
    said += [(cause.signatures[0], standing(cause)) for cause in record.causes]
    return [f"{label}: {text}" for label, text in said]


def next_command(cause: Cause, record: HuntRecord, folder: Path) -> str:
    """Returns the command that runs the reproducer or makes one, if there is either."""
    if not cause.file:
        return f"schedchaos shrink {_argument(folder / cause.run)}" if cause.run else ""
    file, runtime = _argument(Path(cause.file)), shlex.quote(record.runtime)
    command = f"schedchaos run {file} --runtime {runtime}"
    command += f" --speed {cause.speed}" if cause.speed > 1 else ""
    if 0 < cause.hits < cause.runs:
        repeats = runs_to_hit(cause.hits / cause.runs)
        command += f" --repeat {repeats} --fail-fast" if repeats > 1 else ""
    return command


def _argument(path: Path) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
