"""Chaos and soak testing for job schedulers. The names here are the whole public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["Check", "Cluster", "Node", "Refused", "Violation"]

if TYPE_CHECKING:
    from chaos.checks.invariants.custom import Check, Violation
    from chaos.observe.adapter import Node, Refused
    from chaos.run.driver import Cluster

_HOMES = {
    "Check": "chaos.checks.invariants.custom",
    "Violation": "chaos.checks.invariants.custom",
    "Node": "chaos.observe.adapter",
    "Refused": "chaos.observe.adapter",
    "Cluster": "chaos.run.driver",
}


def __getattr__(name: str) -> Any:
    # Lazy, because pytest imports this package into every project that has it installed.
    if name not in _HOMES:
        raise AttributeError(f"module 'chaos' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
