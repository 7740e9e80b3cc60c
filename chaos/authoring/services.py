"""Guessing from a Compose file which services are nodes, and how they listen."""

import re
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.source import resolve
from chaos.spec.problems import BadInput, Problems, Where
from chaos.spec.source import read_yaml

_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_SUPPORT = re.compile(
    r"postgres|mysql|mariadb|mongo|redis|valkey|memcached|rabbitmq|kafka|zookeeper|minio|"
    r"elasticsearch|prometheus|grafana|jaeger|adminer"
)
_HTTP_PORTS = (80, 3000, 5000, 8000, 8080, 8081, 8888)


class Service(NamedTuple):
    name: str
    ports: list[int]
    """The likeliest to be its HTTP API comes first."""
    replicas: int
    left_alone: str
    """Why it is no node, if it is not."""


def find_compose_files(given: Path | None) -> list[Path]:
    if given and not given.is_dir():
        if not given.is_file():
            raise BadInput.saying(f"no such file: {given}")
        return [given]
    folder = given or Path()
    for path in (folder / name for name in _NAMES):
        if path.is_file():
            override = path.with_suffix(f".override{path.suffix}")
            return [path, override] if override.is_file() else [path]
    raise BadInput.saying(f"there is no {' or '.join(_NAMES)} in {folder.resolve()}; name one")


def read_services(files: list[Path]) -> list[Service]:
    services: dict[str, dict[str, Any]] = {}
    for layer in _layers(files):
        for name, service in layer.items():
            services[name] = services.get(name, {}) | (service if isinstance(service, dict) else {})
    one_shots = {
        name
        for service in services.values()
        if isinstance(needs := service.get("depends_on"), dict)
        for name, need in needs.items()
        if "service_completed_successfully" in str(need)
    }
    return [
        Service(name, _ports(service), _replicas(service), _no_node(service, name in one_shots))
        for name, service in services.items()
    ]


def _layers(files: list[Path]) -> list[Any]:
    try:
        engine = Engine()
    except ClusterError:
        return [_plain(read_yaml(file, Problems()).at("services"), file) for file in files]
    with closing(engine):
        return [resolve(engine, files, [], engine.environment()).get("services") or {}]


def _plain(services: Where, file: Path) -> Any:
    """For a machine without Compose: the file as written, with no variables filled in."""

    def data(node: Where) -> Any:
        if isinstance(node.value, dict):
            return {key: data(item) for key, item in node.value.items()}
        return list(map(data, node.value)) if isinstance(node.value, list) else node.value

    if services.key is None or not isinstance(services.value, dict):
        raise BadInput.saying(f"{file} has no `services`")
    return data(services)


def _ports(service: dict[str, Any]) -> list[int]:
    checked = re.findall(r"https?://[\w.-]+:(\d+)", str(service.get("healthcheck")))
    entries = [*(service.get("ports") or []), *(service.get("expose") or [])]
    inner = [
        f"{each.get('target')}/{each.get('protocol', 'tcp')}"
        if isinstance(each, dict)
        else str(each)
        for each in entries
    ]
    declared = [m[1] for each in inner if (m := re.search(r"(?:^|:)(\d+)(/tcp)?$", each))]
    ports = dict.fromkeys(map(int, checked + declared))
    return sorted(ports, key=lambda port: (str(port) not in checked, port not in _HTTP_PORTS))


def _replicas(service: dict[str, Any]) -> int:
    count = str((service.get("deploy") or {}).get("replicas") or service.get("scale") or 1)
    return int(count) if count.isdigit() else 1


def _no_node(service: dict[str, Any], one_shot: bool) -> str:
    if one_shot:
        return "it runs once"
    if service.get("profiles"):
        return "its profile is off"
    return "it looks like a supporting service" if _SUPPORT.search(service.get("image", "")) else ""
