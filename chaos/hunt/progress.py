"""This module puts what is known of a system into the words of a hunt's record."""

from chaos.hunt.aim import Aim
from chaos.hunt.knowledge import Knowledge, KnownMoment
from chaos.hunt.sequence import FaultSequence
from chaos.spec.units import show_seconds
from chaos.store.hunt import HuntRecord, MomentRow

_GIVEN_UP = {"down": "down", "paused": "paused", "cut": "cut off", "none": "under an operation"}


def update(record: HuntRecord, knowledge: Knowledge, aim: Aim) -> None:
    windows = {
        moment: each.seconds for moment, each in knowledge.windows().items() if each.odds > 0.5
    }
    rows = [_row(known, aim, windows.get(moment, 0)) for moment, known in knowledge.moments.items()]
    record.moments = sorted(rows, key=lambda row: (not row.window, not row.choices, -row.tried))
    record.timers = [
        f"{role} {_GIVEN_UP.get(effect, effect)}: {_rounded(knowledge.timer(effect, role) or 0)}"
        for effect, role in knowledge.timers
    ]


def _row(known: KnownMoment, aim: Aim, window: float) -> MomentRow:
    needs_aim = known.moment.kind == "job" or not (
        known.is_common or (known.is_an_echo and not window)
    )
    is_a_one_off = known.sightings == 1 and known.in_calm
    choices = [choice for choice, _ in aim.arms(known)] if needs_aim and not is_a_one_off else []
    tried = len(known.tries().keys() & choices)
    return MomentRow(str(known.moment), _comes(known), tried, len(choices), window)


def _comes(known: KnownMoment) -> str:
    if known.in_calm:
        return f"about every {_rounded(1 / known.rate)}"
    if not known.ways:
        return "amid faults"
    *before, last = known.ways[0].route
    faults = FaultSequence(tuple(before), tuple(filter(None, [last.moment])), last.choice)
    return f"{'during' if last.stays else 'after'}: {faults}"


def _rounded(seconds: float) -> str:
    return show_seconds(round(seconds, 1 if seconds < 10 else 0) or round(seconds, 3))
