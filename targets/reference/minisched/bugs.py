"""The defects that BUGS=a,b switches on. Search for a name to find its wrong line."""

from collections.abc import Iterable

KNOWN = (
    "stale-resync",
    "agent-exit",
    "parked-notify",
    "wrong-scheduler",
    "dropped-tracker",
    "own-verdict",
    "early-ack",
    "stale-counter",
    "orphaned-run",
    "volatile-cancel",
    "no-fencing",
    "kept-slot",
    "standby-renews",
    "fatal-reset",
    "held-lock",
    "open-output",
    "double-free",
    "overcommit",
    "assumed-done",
    "forgotten-boot",
    "sticky-down",
    "forward-scan",
    "launch-loop",
    "late-requeue",
    "extra-link",
    "ignored-cancel",
    "eager-release",
    "unsaved-schedule",
    "final-loss",
    "extra-retry",
    "dropped-limit",
    "endless-probation",
    "trusted-clock",
    "unsynced-ack",
    "race-alder",
    "race-birch",
    "race-cedar",
    "race-elm",
    "race-hazel",
    "race-larch",
)

_enabled: frozenset[str] = frozenset()


def enable(names: Iterable[str]) -> None:
    """Switch on exactly these defects."""
    global _enabled
    wanted = frozenset(name.strip() for name in names) - {""}
    if unknown := sorted(wanted - set(KNOWN)):
        raise ValueError(f"unknown defect {', '.join(unknown)}; choose from {', '.join(KNOWN)}")
    _enabled = wanted


def on(name: str) -> bool:
    assert name in KNOWN, name
    return name in _enabled
