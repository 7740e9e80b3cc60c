"""This module lists each built-in check: its settings, the data it needs, and what it shows.

A check's code is the class of the same name in the module of the same name under
`checks.invariants`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from chaos.spec import settings as s
from chaos.spec.model import Model

if TYPE_CHECKING:
    from chaos.spec.target import Target


class Prerequisite(NamedTuple):
    what: str
    is_met: Callable[["Target", Any], object]
    """This test is called with the target and the check's settings."""


class Descriptor(NamedTuple):
    settings: type[Model]
    needs: tuple[Prerequisite, ...] = ()
    shows: str = ""
    """This names the bugs that go unseen without `needs`. It is empty if they then cannot occur."""
    module: str = ""
    """This names the check's module, if the check's own name is a Python keyword."""


def _has_second_view(target: "Target", settings: Any) -> bool:
    viewers = [entry.nodes for entry in target.observe.entries("jobs")]
    return len(target.observed("jobs")) > 1 and any(each != "leader" for each in viewers)


def _has_outside_view(target: "Target", settings: Any) -> bool:
    owners = target.members(target.observe.owners or [])
    return bool(set(target.observed("jobs")) - set(owners))


def _shows_completing(target: "Target", settings: Any) -> bool:
    entries = [x for topic in ("jobs", "job", "workers") for x in target.observe.entries(topic)]
    return any("completing" in entry.states.values() or not entry.states for entry in entries)


def _shows_allocations(target: "Target", settings: Any) -> bool:
    return target.maps("workers", "jobs") or target.maps("workers", "allocated")


def _shows_capacity(target: "Target", settings: Any) -> bool:
    adapted = any(entry.adapter for entry in target.observe.entries("workers"))
    return adapted or target.maps("workers", "capacity")


def _has_job_operations(target: "Target", settings: Any) -> bool:
    return not {"cancel", "hold", "release"}.isdisjoint(target.operations)


def _has_a_limit(target: "Target", settings: Any) -> bool:
    return (settings.leader, settings.job, settings.clean) != (None, None, None)


def _has_dependencies(target: "Target", settings: Any) -> bool:
    children = (child for kind in target.kinds.values() for child in kind.tasks.values())
    return any(child.after or child.after_any for child in children)


def _counts_runs(target: "Target", settings: Any) -> bool:
    return target.has_ledger or target.maps("jobs", "retries")


def _has_time_limits(target: "Target", settings: Any) -> bool:
    return any(kind.time_limit for kind in target.kinds.values())


def _has_periodic_jobs(target: "Target", settings: Any) -> bool:
    return any(kind.every for kind in target.kinds.values())


_TASKS = Prerequisite("observe.tasks", lambda target, _: target.observe.tasks)
_WORKERS = Prerequisite("observe.workers", lambda target, _: target.observe.workers)
_LEDGER = Prerequisite("a ledger", lambda target, _: target.has_ledger)
_LASTING_RECORD = Prerequisite(
    "a ledger, as the target forgets", lambda target, _: target.has_ledger or not target.forgets
)
_ELECTION = Prerequisite(
    "observe.leader",
    lambda target, _: target.elects and max(map(len, target.elections.values())) > 1,
)
_RETRIES = Prerequisite(
    "jobs with the field retries", lambda target, _: target.maps("jobs", "retries")
)

CATALOG = {
    "stuck-running": Descriptor(s.Graced),
    "completing-leftovers": Descriptor(
        s.Graced, (Prerequisite("a state that reads as completing", _shows_completing),)
    ),
    "leak": Descriptor(s.LeakSettings, (_TASKS,), "leaked tasks"),
    "vanished-task": Descriptor(
        s.VanishedSettings, (_TASKS, Prerequisite("need", lambda _, settings: settings.need))
    ),
    "divergence": Descriptor(
        s.Graced,
        (
            Prerequisite("jobs from two nodes", _has_second_view),
            Prerequisite("jobs from a node that does not own them", _has_outside_view),
        ),
        "nodes that disagree",
    ),
    "lost-job": Descriptor(s.Graced, (_LASTING_RECORD,), "lost jobs"),
    "outcome": Descriptor(s.OutcomeSettings),
    "continuity": Descriptor(s.ContinuitySettings),
    "delivery": Descriptor(s.Immediate),
    "tries": Descriptor(s.Immediate, (Prerequisite("a ledger or retries", _counts_runs),)),
    "time-limit": Descriptor(
        s.TimeLimitSettings, (Prerequisite("a kind with a time_limit", _has_time_limits),)
    ),
    "id-reuse": Descriptor(s.Immediate),
    "double-run": Descriptor(s.DoubleRunSettings, (_LEDGER,), "double runs or jobs that never ran"),
    "state-regression": Descriptor(s.RegressionSettings),
    "single-leader": Descriptor(s.SingleLeaderSettings, (_ELECTION,)),
    "allocation-leak": Descriptor(
        s.Graced,
        (Prerequisite("workers with the field jobs or allocated", _shows_allocations),),
        "leaked slots",
    ),
    "over-commit": Descriptor(
        s.OverCommitSettings,
        (Prerequisite("workers with the field capacity", _shows_capacity),),
        "overfull workers",
    ),
    "recovery": Descriptor(s.Graced, (_WORKERS,), "workers that stay down"),
    "recovery-time": Descriptor(s.RecoveryTimeSettings, (Prerequisite("a limit", _has_a_limit),)),
    "progress": Descriptor(s.Graced),
    "throughput": Descriptor(s.Graced),
    "order": Descriptor(
        s.Graced, (Prerequisite("a kind of job with dependencies", _has_dependencies),)
    ),
    "schedule": Descriptor(
        s.ScheduleSettings, (Prerequisite("a periodic job", _has_periodic_jobs),)
    ),
    "operations": Descriptor(
        s.Graced, (Prerequisite("cancel, hold or release", _has_job_operations),)
    ),
    "lineage": Descriptor(s.LineageSettings, (_RETRIES,)),
    "crash": Descriptor(s.Immediate),
    "unresponsive": Descriptor(s.Graced),
    "growth": Descriptor(s.GrowthSettings),
    "log": Descriptor(
        s.LogSettings, (Prerequisite("forbid", lambda _, settings: settings.forbid),)
    ),
    "assert": Descriptor(s.Immediate, module="assertion"),
}


def missing_data(check: str, target: "Target", settings: Any) -> str:
    """Returns what the check lacks, or "" if it can run."""
    if check == "rules":
        return "" if settings else "needs a rule"
    needs = CATALOG[check].needs if check in CATALOG else ()
    return next((f"needs {need.what}" for need in needs if not need.is_met(target, settings)), "")


def blind_spots(target: "Target") -> list[str]:
    """Lists what this target cannot show, each with the data that would be needed."""
    unlisted = (
        [] if target.lists_jobs else ["a lost job apart from one that waits (needs observe.jobs)"]
    )
    if not (target.lists_jobs or target.observe.job):
        unlisted.append("a job that is shown with the wrong end (needs observe.job)")
    return unlisted + [
        f"{check.shows} ({lacks})"
        for name, check in CATALOG.items()
        if check.shows and (lacks := missing_data(name, target, check.settings()))
    ]
