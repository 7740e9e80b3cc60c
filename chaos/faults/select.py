"""This module resolves selectors against the state at the moment when a step begins."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from chaos.cluster.base import Hold
from chaos.history.state import State
from chaos.spec.steps import Pick, Selector


class Names:
    """Holds the nodes and jobs that steps have named with `as`."""

    def __init__(self) -> None:
        self.nodes: dict[str, list[str]] = {}
        self.jobs: dict[str, list[str]] = {}

    def keys_of(self, name: str | None) -> list[str]:
        """Returns the keys of the named jobs. A standing job's key is the name of its kind."""
        return self.jobs.get(name, [name]) if name else []


class Picker(NamedTuple):
    """Chooses the nodes of one step. Its draws come from one stream, so their order matters."""

    state: State
    names: Names
    random: Random
    held: Hold | None = None
    """This is the message or sync that the step before holds, if any."""

    def select(self, selector: Selector, eligible: Callable[[str], bool]) -> list[str]:
        """Returns the nodes to hit. A spare node is among them only if the selector names it."""
        spares = self.state.target.spares(selector)
        return self.with_spares(selector, lambda node: node not in spares and eligible(node))

    def with_spares(self, selector: Selector, eligible: Callable[[str], bool]) -> list[str]:
        return select(selector, self.state, self.names, self.random, eligible)

    def far_side(self, selector: Selector, near: list[str]) -> list[str]:
        """Returns the far side of a link fault. Spare nodes count, unless one node is drawn."""
        is_drawn = selector.any if isinstance(selector, Pick) else selector in ("any", "follower")
        choose = self.select if is_drawn else self.with_spares
        return choose(selector, lambda node: node not in near)


def select(
    selector: Selector,
    state: State,
    names: Names,
    random: Random,
    eligible: Callable[[str], bool] = lambda node: True,
) -> list[str]:
    def one_of(nodes: list[str]) -> list[str]:
        nodes = [node for node in nodes if eligible(node)]
        # Sorting by role makes the same draw hit the same role, whichever node leads.
        nodes.sort(key=lambda node: (state.role(node), node))
        awake = [node for node in nodes if state.awake(node)] or nodes
        return [random.choice(awake)] if awake else []

    def named(name: str) -> list[str]:
        if name == "any":
            return one_of(list(state.nodes))
        if name == "leader":
            return [state.leader] if state.leader else []
        if name == "follower":
            return one_of([node for node in state.target.candidates if node != state.leader])
        return names.nodes[name] if name in names.nodes else state.target.members(name)

    if not isinstance(selector, Pick):
        parts = [selector] if isinstance(selector, str) else selector
        found = [node for part in parts for node in named(part)]
    elif selector.any:
        found = one_of(named(selector.any))
    elif selector.leader:
        found = list(filter(None, [state.authority.elections[selector.leader].leader]))
    else:
        jobs = state.families.members(names.keys_of(selector.running))
        found = [node for job in jobs for node in _running(state, job)]
    return [node for node in dict.fromkeys(found) if eligible(node)]


def callee(
    state: State, operation: str, job: str | None, random: Random, kind: str | None = None
) -> str | None:
    """Returns the one node to ask for an operation, or None if no suitable node is awake."""
    selector = state.target.operations_for(kind or state.kind_of(job))[operation].nodes
    authority = state.authority
    # In a split brain each leader gets work, as it would from real clients.
    if selector == "leader":
        selector = authority.claimants
    elif selector == "owner":
        known = (
            family.head if (family := state.families.get(job)) else state.jobs.live.get(job or "")
        )
        selector = (known and known.owner) or authority.deciders or authority.claimants
    nodes = select(selector, state, Names(), random, state.awake)
    nodes = [node for node in nodes if state.should_answer(node)] or nodes
    return random.choice(nodes) if nodes else None


def _running(state: State, key: str) -> list[str]:
    job = state.jobs.live.get(key)
    if job is None:
        return []
    runs = state.ledger.runs(key) if state.ledger.is_running(key) else []
    viewers = [node for node, row in job.views.items() if row.state == "running"]
    guesses = [
        job.truth.node if job.truth and job.state == "running" else None,
        *(run.node for run in reversed(runs)),
        *(node for node in viewers if node not in state.target.candidates),
    ]
    return [node for node in guesses if node and node in state.nodes][:1]
