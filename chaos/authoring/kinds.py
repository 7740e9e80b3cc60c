"""This module tells `probe` whether a job of some kind can be followed."""

from collections.abc import Iterator

from chaos.history.state import State
from chaos.spec.kinds import Kind

_SHOWN = 8


def shortcoming(state: State, key: str, kind: Kind) -> str:
    """Says what has yet to be seen of the job, or "". A periodic job needs only one good tick."""
    problems = [_lack(state, each, kind) for each in state.families.members([key])]
    if not problems:
        return "no tick of it was listed; see to the fields `name` and `tick`"
    return "" if kind.every and not all(problems) else next(filter(None, problems), "")


def member_lines(state: State, key: str) -> Iterator[str]:
    for each in state.families.members([key])[:_SHOWN]:
        row = state.jobs.last_row(each)
        yield f"{each} is {row.shown if row else 'not listed'}"


def _lack(state: State, key: str, kind: Kind) -> str:
    ticket, row = state.jobs.ticket(key), state.jobs.last_row(key)
    if ticket is None or not (row or ticket.end):
        fields = "the fields `name` and `child`" if kind.children else "the field `name`"
        return f"{key} was never listed; see to {fields}"
    if kind.service and not (row and row.state == "running"):
        return f"{key} was never seen to run"
    if not (kind.service or ticket.end == "succeeded"):
        return f"{key} was never seen to succeed"
    if state.target.has_ledger and not (ticket.finished_runs or state.ledger.runs(key)):
        return f"the ledger shows no run under the name {key}"
    return ""
