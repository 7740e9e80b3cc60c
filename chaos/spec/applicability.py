"""Which checks a target has the data for."""

from typing import Any

from chaos.spec.target import Target


def missing_data(check: str, target: Target, settings: Any) -> str:
    """What the check lacks, or "" if it can run."""
    observe = target.observe
    viewers = [entry.nodes for entry in observe.entries("jobs")]
    needs: dict[str, list[tuple[object, str]]] = {
        "leak": [(observe.tasks, "observe.tasks")],
        "vanished-task": [(observe.tasks, "observe.tasks"), (getattr(settings, "need", 0), "need")],
        "divergence": [
            (
                len(target.observed("jobs")) > 1 and any(each != "leader" for each in viewers),
                "jobs from two nodes",
            ),
            (
                not observe.owners
                or set(target.observed("jobs")) - set(target.members(observe.owners)),
                "jobs from a node that does not own them",
            ),
        ],
        "completing-leftovers": [
            (
                any(
                    "completing" in entry.states.values() or not entry.states
                    for entry in observe.entries("jobs") + observe.entries("workers")
                ),
                "a state that reads as completing",
            )
        ],
        "lost-job": [(target.has_ledger or not target.forgets, "a ledger, as the target forgets")],
        "double-run": [(target.has_ledger, "a ledger")],
        "single-leader": [(target.elects and len(target.candidates) > 1, "observe.leader")],
        "allocation-leak": [
            (
                target.maps("workers", "jobs") or target.maps("workers", "allocated"),
                "workers with the field jobs or allocated",
            )
        ],
        "operations": [
            ({"cancel", "hold", "release"} & set(target.operations), "cancel, hold or release")
        ],
        "lineage": [(target.maps("jobs", "retries"), "jobs with the field retries")],
        "log": [(getattr(settings, "forbid", 0), "forbid")],
        "rules": [(settings, "a rule")],
    }
    return next((f"needs {what}" for has, what in needs.get(check, []) if not has), "")
