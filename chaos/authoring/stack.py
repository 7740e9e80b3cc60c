"""This module reads the services that some Compose files and profiles make up."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.source import resolve
from chaos.spec.problems import BadInput, Problems, Where, unknown
from chaos.spec.source import read_yaml

_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_EVERY_PROFILE = "*"
Services = dict[str, dict[str, Any]]


class Stack(NamedTuple):
    services: Services
    """The services include those whose profile is off."""
    profiles: list[str]
    """These are the profiles that are on."""
    resolved: bool
    """If true, Compose read the files, and so followed variables, `include` and `extends`."""

    def is_on(self, service: str) -> bool:
        return _is_on(self.services[service], self.profiles)

    @property
    def profiles_off(self) -> list[str]:
        off = (service for name, service in self.services.items() if not self.is_on(name))
        return _profiles_of(off)


def find_compose_files(given: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(file for path in given or [Path()] for file in _files_at(path)))


def _files_at(given: Path) -> list[Path]:
    if os.path.isfile(given):
        return [given]
    if not os.path.isdir(given):
        raise BadInput.saying(f"no such file: {given}")
    for path in (given / name for name in _NAMES):
        if path.is_file():
            override = path.with_suffix(f".override{path.suffix}")
            return [path, override] if override.is_file() else [path]
    raise BadInput.saying(f"there is no {' or '.join(_NAMES)} in {given.resolve()}; name one")


def read_stack(files: list[Path], asked: Sequence[str]) -> Stack:
    from_shell = [each.strip() for each in os.environ.get("COMPOSE_PROFILES", "").split(",")]
    profiles = list(dict.fromkeys(asked or filter(None, from_shell)))
    try:
        engine = Engine()
    except ClusterError:
        stack = Stack(_as_written(files), profiles, resolved=False)
    else:
        with closing(engine):
            stack = _resolved(engine, files, profiles)
    known = _profiles_of(stack.services.values())
    for name in asked:
        if name not in (*known, _EVERY_PROFILE):
            none = f"there is no profile '{name}', as no service has `profiles`"
            raise BadInput.saying(unknown("profile", name, known) if known else none)
    if not stack.services:
        raise BadInput.saying(f"{files[0]} has no services")
    if any(map(stack.is_on, stack.services)):
        on = [name for name in known if {name, _EVERY_PROFILE} & set(stack.profiles)]
        return stack._replace(profiles=on)
    if len(known) == 1:
        return stack._replace(profiles=known)
    raise BadInput.saying(
        f"every service is in a profile that is off; give --profile with any of {', '.join(known)}"
    )


def _resolved(engine: Engine, files: list[Path], profiles: list[str]) -> Stack:
    env = engine.environment()
    on: Services = resolve(engine, files, profiles, env).get("services") or {}
    try:
        services = (resolve(engine, files, [_EVERY_PROFILE], env).get("services") or {}) | on
    except BadInput:
        if not on:
            raise
        services = on  # A service that is off need not be usable.
    if not profiles:
        # `.env` may have turned some profiles on.
        off = _profiles_of(service for name, service in services.items() if name not in on)
        profiles = [name for name in _profiles_of(on.values()) if name not in off]
    return Stack(services, profiles, resolved=True)


def _profiles_of(services: Iterable[dict[str, Any]]) -> list[str]:
    return sorted({str(name) for service in services for name in service.get("profiles") or ()})


def _is_on(service: dict[str, Any], profiles: list[str]) -> bool:
    own = _profiles_of([service])
    return not own or any(name in profiles for name in (*own, _EVERY_PROFILE))


def _as_written(files: list[Path]) -> Services:
    """Reads and merges the services straight from the YAML, for a machine without Compose."""
    services: Services = {}
    for file in files:
        layer = read_yaml(file, Problems())
        if layer.has("services") and isinstance(layer.at("services").value, dict):
            for name, service in _data(layer.at("services")).items():
                settings = service if isinstance(service, dict) else {}
                services[name] = _merged(services.get(name, {}), settings)
    return services


def _data(node: Where) -> Any:
    if isinstance(node.value, dict):
        return {key: _data(item) for key, item in node.value.items()}
    return list(map(_data, node.value)) if isinstance(node.value, list) else node.value


def _merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later
