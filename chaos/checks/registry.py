"""Every check by name."""

from typing import Any

from chaos.checks.allocation_leak import AllocationLeak
from chaos.checks.base import Invariant
from chaos.checks.completing_leftovers import CompletingLeftovers
from chaos.checks.crash import Crash
from chaos.checks.custom import SnapshotInvariant
from chaos.checks.divergence import Divergence
from chaos.checks.double_run import DoubleRun
from chaos.checks.growth import Growth
from chaos.checks.id_reuse import IdReuse
from chaos.checks.leak import Leak
from chaos.checks.lineage import Lineage
from chaos.checks.log import Log
from chaos.checks.lost_job import LostJob
from chaos.checks.operations import Operations
from chaos.checks.progress import Progress
from chaos.checks.rules import RuleCheck
from chaos.checks.single_leader import SingleLeader
from chaos.checks.state_regression import StateRegression
from chaos.checks.stuck_running import StuckRunning
from chaos.checks.unresponsive import Unresponsive
from chaos.checks.vanished_task import VanishedTask
from chaos.history.state import State
from chaos.spec.checks import plugins

BUILT_IN: dict[str, type[Invariant]] = {
    check.NAME: check
    for check in (
        StuckRunning,
        CompletingLeftovers,
        Leak,
        VanishedTask,
        Divergence,
        LostJob,
        IdReuse,
        DoubleRun,
        StateRegression,
        SingleLeader,
        AllocationLeak,
        Progress,
        Operations,
        Lineage,
        Crash,
        Unresponsive,
        Growth,
        Log,
    )
}


def check_names() -> list[str]:
    return [*BUILT_IN, "rules", *plugins()]


def create(name: str, settings: Any, state: State) -> Invariant:
    if name in BUILT_IN:
        return BUILT_IN[name](settings, state)
    if name == "rules":
        rules = [(RuleCheck(title, rule), rule.for_) for title, rule in settings.items()]
        return SnapshotInvariant([*rules], state)
    return SnapshotInvariant([(plugins()[name].load()(**settings.options), settings.grace)], state)
