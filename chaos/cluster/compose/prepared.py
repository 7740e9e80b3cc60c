"""A prepared project is a run's Compose model, with the commands that act on all of it."""

import json
import re
from collections.abc import Callable

from chaos.clock import Flag
from chaos.cluster.compose.build_lock import turn_to_build
from chaos.cluster.compose.engine import LEASE_LABEL, MACHINE_LABEL, RUN_LABEL, Engine
from chaos.cluster.compose.images import drop_older, name_images, needs_building
from chaos.cluster.compose.project import Project
from chaos.cluster.compose.source import resolve
from chaos.cluster.lease import Lease, machine
from chaos.cluster.marks import RUN_VARIABLE
from chaos.cluster.needs import Needs
from chaos.spec.scenario import Scenario

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


class PreparedProject:
    def __init__(
        self, engine: Engine, scenario: Scenario, needs: Needs, params: dict[str, str]
    ) -> None:
        """Raises BadInput for a stack that cannot be run so, and starts nothing."""
        self.engine, target = engine, scenario.target
        self.env = engine.environment() | {name.upper(): text for name, text in params.items()}
        files = [scenario.folder / file for file in target.compose]
        self.folder = files[0].parent
        model = resolve(engine, files, target.profiles, self.env, target.where.at("compose"))
        self.project = Project(model, target, needs, self.env)
        if engine.is_podman:
            self.project.repeat_hostnames()
        self.secrets = {
            f"{name}.{key}": (value or "").replace("$$", "$")
            for name, service in self.project.services.items()
            for key, value in (service.get("environment") or {}).items()
        }
        for name, secret in (model.get("secrets") or {}).items():
            self.secrets[f"{name}.secret"] = self.env.get(secret.get("environment", ""), "")


class ProjectCommands:
    """These run Compose on a prepared project, under the name and the labels of one run."""

    def __init__(
        self, prepared: PreparedProject, lease: Lease, stopping: Flag, show: Callable[[str], None]
    ) -> None:
        """`show` is told what slow thing is under way."""
        self._prepared, self._stopping, self._show = prepared, stopping, show
        self._name, self._env = f"schedchaos-{lease.id}", prepared.env | {RUN_VARIABLE: lease.id}
        self.labels = {
            RUN_LABEL: lease.id,
            MACHINE_LABEL: machine(),
            LEASE_LABEL: str(lease.folder),
        }

    def compose(self, *arguments: str, doing: str = "starting the services") -> None:
        prepared = self._prepared
        # The model goes to standard input, because it may hold secrets.
        model = json.dumps(prepared.project.stamped(self._name, self.labels))
        command = ["--file", "-", "-p", self._name, *arguments]
        # Compose reads `.env` from there, for the secrets and configs that name a variable.
        place = ["--project-directory", str(prepared.folder)]

        def heard(line: str) -> None:
            self._show(f"{doing}: {_COLOURS.sub('', line)}")

        self._show(doing)
        prepared.engine.compose(place + command, self._env, model, self._stopping, heard)
        self._show("")

    def build(self) -> None:
        engine, services = self._prepared.engine, self._prepared.project.services
        for image, service in name_images(engine, services).items():
            self._show(f"waiting for another run to build the image of {service}")
            with turn_to_build(services[service]["build"], self._stopping):
                if needs_building(engine, image):
                    self.compose("build", service, doing=f"building the image of {service}")
                    drop_older(engine, image)
        for settings in services.values():
            settings.pop("build", None)
