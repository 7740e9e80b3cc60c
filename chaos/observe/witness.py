"""This module reads a time that a node's daemon itself produced."""

from email.utils import parsedate_to_datetime

from chaos.cluster.base import NoAnswer
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.caller import Caller
from chaos.observe.fields import moment
from chaos.observe.table import document, search
from chaos.spec.calls import Observation
from chaos.spec.patterns import Expression
from chaos.spec.placeholders import as_text

_ADVICE = "say in the target's `observe.clock` how to read its time"


def read_clock(caller: Caller, entry: Observation | None, node: str) -> float | str:
    """Returns how far the daemon's time is ahead of ours, or why it gave no time."""
    if entry is None:
        return _ADVICE
    try:
        answer = caller.ask("clock", entry, node)
        now = caller.clock.time_of_day()
        return _time_in(entry, answer, caller) - now
    except (NoAnswer, Unreadable) as error:
        return caller.safe(str(error))


def _time_in(entry: Observation, answer: Answer, caller: Caller) -> float:
    if entry.http and "time" not in entry.named_fields:
        try:
            # The header leaves out the fraction of a second.
            return parsedate_to_datetime(answer.date).timestamp() + 0.5
        except ValueError:
            raise Unreadable(f"its answers have no Date header; {_ADVICE}") from None
    if answer.status != "ok":
        raise Unreadable(caller.excerpt(answer))
    found = search(entry.fields.get("time") or Expression("time"), document(entry, answer.body))
    if found in (None, ""):
        raise Unreadable(f"the answer has no `time`: {caller.excerpt(answer)}")
    return moment(as_text(found))
