"""What this machine has, of what the runtimes need."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine, docker_errors
from chaos.cluster.lease import Lease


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
    except ClusterError as error:
        yield Fact(False, "compose runtime", str(error))


def _engine(engine: Engine) -> Iterator[Fact]:
    with docker_errors("describe itself"):
        facts = engine.api.info()
    linux = facts.get("OSType") == "linux"
    versions = f"Docker {engine.version}, Compose {engine.compose_version}"
    yield Fact(linux, "compose runtime", versions if linux else "it needs Linux containers")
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
