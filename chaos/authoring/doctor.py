"""Which runtimes work on this machine, and which kinds of fault work in each."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Literal, NamedTuple

from chaos.authoring.trial_runs import CannotStart, TrialRuns
from chaos.authoring.trials import HOSTNAMES, TRIALS, FaultTrial
from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine, docker_errors
from chaos.cluster.lease import Lease
from chaos.cluster.registry import COMPOSE, LOCAL
from chaos.run.interruption import Interruption, catching_signals
from chaos.spec.problems import BadInput


class Fact(NamedTuple):
    mark: Literal["ok", "missing", "refused"]
    """What is refused is known not to work in that runtime, and was not tried."""
    subject: str
    detail: str


def examine() -> Iterator[Fact]:
    yield Fact("ok", "Python", f"{platform.python_version()} on {sys.platform}")
    try:
        Lease().release()
    except OSError as error:
        yield Fact("missing", "scratch folder", f"{error}; set TMPDIR to a folder of your own")
        return
    with catching_signals() as caught:
        yield from _runtime(LOCAL, TRIALS, caught)
        try:
            with closing(Engine()) as engine:
                yield from _engine(engine)
        except ClusterError as error:
            yield Fact("missing", f"{COMPOSE} runtime", str(error))
        else:
            yield from _runtime(COMPOSE, [HOSTNAMES, *TRIALS], caught)


def _engine(engine: Engine) -> Iterator[Fact]:
    with docker_errors("describe itself"):
        if engine.api.info().get("OSType") != "linux":
            raise ClusterError("it needs Linux containers")
    yield Fact("ok", "engine", f"Docker {engine.version}, Compose {engine.compose_version}")
    images = [
        image
        for name, image in engine.environment().items()
        if name.startswith("SCHEDCHAOS_") and name.endswith("_IMAGE")
    ]
    pulled = "pulled on first use; with no registry, run compose/offline-images"
    yield Fact("ok", "base images", ", ".join(sorted(images)) or pulled)


def _runtime(name: str, trials: list[FaultTrial], caught: Interruption) -> Iterator[Fact]:
    runs = TrialRuns(name, caught)
    try:
        refused = runs.refusals(trials)
        outcomes = runs.outcomes([each for each in trials if each.subject not in refused])
    except (CannotStart, ClusterError, BadInput) as error:
        yield Fact("missing", f"{name} runtime", str(error))
        return
    working = [subject for subject, why in outcomes.items() if not why]
    yield Fact("ok", f"{name} runtime", f"tried: {', '.join(working)}")
    yield from (Fact("missing", f"  {subject}", why) for subject, why in outcomes.items() if why)
    yield from (Fact("refused", f"  {subject}", why) for subject, why in refused.items())
