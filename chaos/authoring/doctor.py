"""What this machine has, of what the runtimes need."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from chaos.authoring.trial_stack import trials
from chaos.cluster.base import ClusterError, NoAnswer
from chaos.cluster.compose.engine import Engine, docker_errors
from chaos.cluster.lease import Lease
from chaos.spec.problems import BadInput


class Fact(NamedTuple):
    works: bool
    subject: str
    detail: str


def examine() -> Iterator[Fact]:
    yield Fact(True, "Python", f"{platform.python_version()} on {sys.platform}")
    try:
        Lease().release()
    except OSError as error:
        yield Fact(False, "scratch folder", f"{error}; set TMPDIR to a folder of your own")
        return
    yield Fact(True, "local runtime", "needs nothing more")
    try:
        with closing(Engine()) as engine:
            yield from _engine(engine)
        yield from _trial()
    except (ClusterError, BadInput) as error:
        yield Fact(False, "compose runtime", str(error))


def _engine(engine: Engine) -> Iterator[Fact]:
    with docker_errors("describe itself"):
        facts = engine.api.info()
    linux = facts.get("OSType") == "linux"
    versions = f"Docker {engine.version}, Compose {engine.compose_version}"
    if not linux:
        raise ClusterError("it needs Linux containers")
    yield Fact(True, "engine", versions)
    limits = bool(facts.get("CpuCfsQuota"))
    yield Fact(
        limits, "throttle", f"the engine {'can' if limits else 'cannot'} limit processor time"
    )
    images = [
        v
        for k, v in engine.environment().items()
        if k.startswith("SCHEDCHAOS_") and k.endswith("_IMAGE")
    ]
    pulled = "pulled on first use; with no registry, run compose/offline-images"
    yield Fact(True, "base images", ", ".join(sorted(images)) or pulled)


def _trial() -> Iterator[Fact]:
    failures = []
    with trials() as by_subject:
        for subject, trial in by_subject.items():
            try:
                trial()
            except (ClusterError, NoAnswer) as error:
                failures.append(f"{subject}: {error}")
    tried = f"tried on two containers: {', '.join(by_subject)}"
    yield Fact(not failures, "compose runtime", "; ".join(failures) or tried)
