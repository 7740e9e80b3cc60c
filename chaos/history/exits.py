"""This module says which exits of nodes and services our faults explain."""

from chaos.history.state import State
from chaos.spec.checks import Checks

LOOP = 3
"""So many brief lives in a row are a crash loop."""


def may_be_explained(state: State, checks: Checks, name: str, exited_at: float) -> bool:
    """Tells whether a fault may be why something exited that counts on being started again."""
    last = state.calm.last_fault_at
    recent = last is not None and exited_at - last <= checks.grace("recovery")
    return recent or state.calm.is_under_a_fault(name) or not state.calm.faults_are_tolerated


def exited_under_a_fault(state: State, checks: Checks, name: str) -> bool:
    """Tells whether a node exited under a fault that may end it, or just after one."""
    node = state.nodes[name]
    return node.up_since <= node.may_exit_until + checks.grace("recovery")


def loops(state: State, checks: Checks, name: str) -> bool:
    """Tells whether a node that is down keeps exiting, with no fault to explain that."""
    node = state.nodes[name]
    explained = may_be_explained(state, checks, name, node.up_since)
    return state.ready and node.brief_lives >= LOOP and not explained
