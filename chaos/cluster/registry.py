"""The registry names the runtimes. Every command loads it, so it imports nothing until asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chaos.cluster.base import Runtime
    from chaos.cluster.needs import Needs
    from chaos.spec.scenario import Scenario

AUTO, COMPOSE, LOCAL = "auto", "compose", "local"


def _compose(scenario: "Scenario", needs: "Needs") -> "Runtime":
    from chaos.cluster.compose.runtime import ComposeCluster

    return ComposeCluster(scenario, needs)


def _local(scenario: "Scenario", needs: "Needs") -> "Runtime":
    from chaos.cluster.local.runtime import LocalCluster

    return LocalCluster(scenario, needs)


RUNTIMES: dict[str, Callable[["Scenario", "Needs"], "Runtime"]] = {COMPOSE: _compose, LOCAL: _local}
CHOICES = (AUTO, *RUNTIMES)
