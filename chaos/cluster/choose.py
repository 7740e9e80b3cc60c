"""Picking a runtime."""

import os
from contextlib import closing

from chaos.cluster.base import ClusterError, Runtime
from chaos.cluster.needs import Needs
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario


def choose_runtime(scenario: Scenario, asked: str) -> tuple[str, str]:
    """The runtime to use, and for a fall-back, why."""
    if asked != "auto":
        return asked, ""
    target = scenario.target
    if not target.compose:
        return "local", ""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if in_ci or not all(node.local for node in target.nodes.values()):
        return "compose", ""
    from chaos.cluster.compose.engine import Engine

    try:
        Engine().close()
    except ClusterError as error:
        return "local", f"using the local runtime: {error}"
    return "compose", ""


def make_cluster(runtime: str, scenario: Scenario, needs: Needs) -> Runtime:
    unset = sorted(scenario.variables(local=runtime == "local") - set(os.environ))
    if unset:
        raise BadInput.saying(f"the target reads ${{env.{unset[0]}}}, and {unset[0]} is not set")
    if runtime == "local":
        from chaos.cluster.local.runtime import LocalCluster

        return LocalCluster(scenario, needs)
    from chaos.cluster.compose.runtime import ComposeCluster

    return ComposeCluster(scenario, needs)


def sweep_engine() -> list[str]:
    """Removes what dead runs and --keep left in the Docker engine."""
    from chaos.cluster.compose.engine import Engine

    with closing(Engine()) as engine:
        return engine.sweep_dead(kept_too=True)
