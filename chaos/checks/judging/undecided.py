"""This module says why an open symptom is not yet a finding."""

from chaos.checks.symptoms.rule import Case
from chaos.history.state import State

_READ_LAG = 2.0
"""A grace that has just run out is seen to have done so only at the next read."""


def why_undecided(case: Case, state: State) -> str:
    """The words follow "the run ended"."""
    if case.since is None:
        return "before the reads could tell"
    if (seconds := state.now - case.since) <= case.grace + _READ_LAG:
        return "before the grace did"
    if not state.calm.holds:
        why = "the cluster was not calm"
    elif case.known and state.now - state.calm.since <= case.grace + _READ_LAG:
        why = "a fault or a restart had begun its grace afresh"
    else:
        why = "the reads did not show whether it lasted"
    return f"with this undecided after {seconds:.0f}s, as {why}"
