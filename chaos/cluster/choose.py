"""This module picks a runtime."""

import os
from contextlib import closing

from chaos.cluster.base import ClusterError, Runtime
from chaos.cluster.needs import Needs
from chaos.cluster.registry import AUTO, COMPOSE, LOCAL, RUNTIMES
from chaos.spec.problems import BadInput, unknown
from chaos.spec.scenario import Scenario


def choose_runtime(scenario: Scenario, asked: str) -> tuple[str, str]:
    """Returns the runtime to use, and for a fall-back, why."""
    if asked != AUTO:
        return asked, ""
    target = scenario.target
    if not target.compose:
        return LOCAL, ""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if in_ci or not all(node.local for node in target.nodes.values()):
        return COMPOSE, ""
    from chaos.cluster.compose.engine import Engine

    try:
        Engine().close()
    except ClusterError as error:
        return LOCAL, f"using the local runtime: {error}"
    return COMPOSE, ""


def make_cluster(runtime: str, scenario: Scenario, needs: Needs) -> Runtime:
    if runtime not in RUNTIMES:
        raise BadInput.saying(unknown("runtime", runtime, RUNTIMES))
    unset = sorted(scenario.variables(local=runtime == LOCAL) - set(os.environ))
    if unset:
        raise BadInput.saying(f"the target reads ${{env.{unset[0]}}}, and {unset[0]} is not set")
    return RUNTIMES[runtime](scenario, needs)


def sweep_engine() -> list[str]:
    """Removes what dead runs and --keep left in the Docker engine."""
    from chaos.cluster.compose.engine import Engine

    with closing(Engine()) as engine:
        return engine.sweep_dead(kept_too=True)
