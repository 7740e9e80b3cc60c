"""This module talks to the Docker engine."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from docker import APIClient, ContextAPI
from docker.errors import APIError, DockerException, NotFound
from docker.utils import kwargs_from_env
from requests import RequestException
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from chaos.clock import REAL
from chaos.cluster.base import ClusterError
from chaos.cluster.compose.command import ComposeCommand
from chaos.cluster.lease import is_held, machine

RUN_LABEL = "schedchaos.run"
MACHINE_LABEL = "schedchaos.machine"
LEASE_LABEL = "schedchaos.lease"
SERVICE_LABEL = "com.docker.compose.service"
_DEFAULT_LABEL = "schedchaos.default-for"
_IMPLIED_REGISTRY = re.compile(r"^(localhost|docker\.io(/library)?)/")
_OVER_SSH = (
    "an engine at ssh:// cannot be used directly; forward its socket with "
    "`ssh -NL /tmp/engine.sock:/var/run/docker.sock HOST`, and set DOCKER_HOST to "
    "unix:///tmp/engine.sock"
)


@contextmanager
def docker_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise ClusterError(f"Docker could not {doing}: {error.explanation}") from None
    except (DockerException, RequestException, OSError) as error:
        raise ClusterError(f"Docker could not {doing}: {error}") from None


class _Client(APIClient):
    def request(self, *arguments: Any, **keys: Any) -> Any:
        """REQUESTS_CA_BUNDLE overrides the engine's own CA, unless each request names that."""
        keys.setdefault("verify", self.verify)
        return super().request(*arguments, **keys)


def _connect() -> _Client:
    """Connects to the engine that the docker command would use."""
    settings = kwargs_from_env()
    if "base_url" not in settings:
        settings = ContextAPI.kwargs_from_context(environment=os.environ) | settings
    return _Client(timeout=30, max_pool_size=32, **settings)


class Engine(ComposeCommand):
    def __init__(self) -> None:
        """Raises ClusterError, saying what this machine lacks."""
        if not shutil.which("docker"):
            raise ClusterError("the docker command is not installed")
        try:
            self.api: Any = _connect()
            version = self.api.version()
        except (DockerException, RequestException) as error:
            raise ClusterError(_why_no_engine(error)) from None
        if self.api.base_url.endswith("://ssh"):
            self.close()
            raise ClusterError(_OVER_SSH)
        self.version = str(version["Version"])
        self.architecture = str(version.get("Arch"))
        self.is_podman = any("Podman" in each["Name"] for each in version.get("Components") or [])
        try:
            self.compose_version = self.compose(["version", "--short"]).strip()
        except ClusterError:
            self.close()
            raise ClusterError("`docker compose` (version 2 or later) is not installed") from None

    def close(self) -> None:
        self.api.close()

    def environment(self) -> dict[str, str]:
        """Returns our environment, with the base images that were built offline as defaults."""
        with docker_errors("list images"):
            images = self.api.images(filters={"label": _DEFAULT_LABEL})
        # Labels are inherited, so an image built from one of these has the label too.
        defaults = {
            image["Labels"][_DEFAULT_LABEL]: tag
            for image in sorted(images, key=lambda image: -image["Created"])
            for tag in image["RepoTags"] or ()
            if short_name(tag).startswith("schedchaos/")
        }
        return defaults | dict(os.environ)

    def remove_run(self, run: str) -> int:
        with docker_errors("remove the run's containers, networks and volumes"):
            return self._remove({"label": f"{RUN_LABEL}={run}"})

    @retry(
        retry=retry_if_exception_type(APIError),
        stop=stop_after_delay(30),
        wait=wait_fixed(0.2),
        reraise=True,
    )
    def _remove(self, filters: dict[str, str]) -> int:
        def remove(item: tuple[Callable[[str], None], str]) -> None:
            with suppress(NotFound):
                item[0](item[1])

        def remove_container(name: str) -> None:
            self.api.remove_container(name, force=True, v=True)

        containers = self.api.containers(all=True, filters=filters)
        REAL.side_by_side(remove, [(remove_container, each["Id"]) for each in containers])
        rest = [
            (self.api.remove_network, each["Id"]) for each in self.api.networks(filters=filters)
        ]
        rest += [(self.api.remove_volume, each["Name"]) for each in self._volumes(filters)]
        REAL.side_by_side(remove, rest)
        return len(containers) + len(rest)

    def _volumes(self, filters: dict[str, str]) -> list[Any]:
        return self.api.volumes(filters=filters)["Volumes"] or []

    def sweep_dead(self, *, kept_too: bool) -> list[str]:
        """Removes what this user's dead runs on this machine left."""
        filters = {"label": f"{MACHINE_LABEL}={machine()}"}
        with docker_errors("list what dead runs left"):
            things = self.api.containers(all=True, filters=filters)
            things += self.api.networks(filters=filters) + self._volumes(filters)
        leases = {thing["Labels"][RUN_LABEL]: thing["Labels"][LEASE_LABEL] for thing in things}
        return [
            f"run {run}: {self.remove_run(run)} containers, networks and volumes"
            for run, lease in leases.items()
            if not is_held(Path(lease)) and (kept_too or not self._is_kept(run, things))
        ]

    @staticmethod
    def _is_kept(run: str, things: list[Any]) -> bool:
        return any(thing.get("Name") == kept_marker(run) for thing in things)


def _why_no_engine(error: BaseException) -> str:
    if "ssh://" in str(error):
        return _OVER_SSH
    if "Permission denied" in str(error):
        return "no permission to use the Docker engine"
    # Each library on the way wraps the cause in words of its own.
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"no Docker engine answers: {error}"


def short_name(tag: str) -> str:
    """Returns the tag as Docker lists it. Podman puts the registry first."""
    return _IMPLIED_REGISTRY.sub("", tag)


def kept_marker(run: str) -> str:
    """Names the empty volume that marks a stack left by --keep."""
    return f"schedchaos-{run}-kept"
