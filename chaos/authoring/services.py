"""This module guesses from its Compose settings what a service is, and how it listens."""

import re
from typing import Any, NamedTuple

from chaos.authoring.stack import Stack

_DATABASE_PORTS = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgvector", "timescaledb"), 5432),
    **dict.fromkeys(("mysql", "mariadb", "percona"), 3306),
    **dict.fromkeys(("redis", "valkey", "keydb"), 6379),
    **dict.fromkeys(("mongo", "mongodb"), 27017),
    **dict.fromkeys(("elasticsearch", "opensearch"), 9200),
    "cassandra": 9042,
    "cockroach": 26257,
    "memcached": 11211,
    "minio": 9000,
    "etcd": 2379,
    "zookeeper": 2181,
    "kafka": 9092,
    "nats": 4222,
    "rabbitmq": 5672,
}
"""Brokers and other stores count as databases."""
_BROKERS = ("redis", "valkey", "keydb", "rabbitmq", "nats", "kafka")
_TAKES_JOBS = re.compile(r"(?<!-)worker|[a-z]-worker|consumer|sidekiq|resque|dramatiq|queue:work")
"""This matches a worker's name or command, but not a web server's `--workers`."""
_DATABASE_IMAGE = re.compile(r"(?:cp-)?([a-z]+?)\d*(?:-(?:server|stack|community|ha|alpine))*")
_WATCHES = re.compile(
    r"\b(kibana|grafana|prometheus|alertmanager|jaeger|jaegertracing|zipkin|loki|cadvisor|"
    r"exporter|dashboards?|ui|webui|flower|adminer|pgadmin\d?|phpmyadmin|redisinsight|"
    r"redis commander|mongo express|portainer|mailhog|mailpit)\b"
)
_HTTP_PORTS = (80, 443, 3000, 5000, 8000, 8080, 8081, 8443, 8888)
_SSH_PORTS = (22, 2222)
_NEVER_THE_API = (*_SSH_PORTS, 21, 23, 25, 53, 111, 389, 445, 636, 2049, 3306, 5432, 5900, 6379)
_WIDEST_RANGE = 16


class Service(NamedTuple):
    name: str
    ports: dict[str, int]
    """The port that is likeliest to be the service's HTTP API, if any, is named `api`."""
    api_is_known: bool
    """This is true if a health check asks `api` over HTTP, or its number is usual for HTTP."""
    replicas: int
    supervised: bool
    is_database: bool
    left_alone: str
    """This says why the service is not a node, and is empty if it is one."""
    is_a_broker: bool
    is_a_worker: bool


def describe_services(stack: Stack) -> list[Service]:
    one_shots = {
        name
        for service in stack.services.values()
        for name, need in _mapping(service.get("depends_on")).items()
        if "service_completed_successfully" in str(need)
    }
    return [_describe(name, stack, name in one_shots) for name in stack.services]


def _describe(name: str, stack: Stack, one_shot: bool) -> Service:
    service = stack.services[name]
    # A registry's host and a tag say nothing of what the image is.
    image = re.sub(r"^[^/]*[.:][^/]*/|[:@][^/]*$", "", str(service.get("image", "")).lower())
    left_alone = _no_node(name, stack, one_shot) or _only_watches(name, image)
    database = "" if left_alone else _database(name, image)
    checked = _checked_ports(name, service)
    numbers = list(dict.fromkeys(checked + _declared_ports(service)))
    if database in _DATABASE_PORTS:
        numbers = numbers or [_DATABASE_PORTS[database]]
    possible = [port for port in numbers if port in checked or port not in _NEVER_THE_API]
    possible.sort(key=lambda port: (port not in checked, port not in _HTTP_PORTS))
    api = possible[0] if possible and not database else None
    ports = {"api": api} if api else {}
    ports |= {f"tcp{port}": port for port in numbers if port != api}
    known = api in (*checked, *_HTTP_PORTS)
    is_a_broker = database in _BROKERS or "broker" in name.lower()
    runs = f"{name} {service.get('entrypoint')} {service.get('command')}".lower()
    return Service(
        name,
        ports,
        known,
        _replicas(service),
        _restarts(service),
        bool(database) or is_a_broker,
        left_alone,
        is_a_broker,
        bool(_TAKES_JOBS.search(runs)),
    )


def _no_node(name: str, stack: Stack, one_shot: bool) -> str:
    service = stack.services[name]
    if not stack.is_on(name):
        return "its profile is off"
    if one_shot:
        return "it runs once"
    if not _replicas(service):
        return "it has no replicas"
    if (service.get("network_mode") or "host") != "host":
        return "a node cannot have its `network_mode`"
    return ""


def _only_watches(name: str, image: str) -> str:
    words = re.sub(r"[\W_]+", " ", f"{name.lower()} {image}")
    return "it looks like a dashboard or a monitor" if _WATCHES.search(words) else ""


def _database(name: str, image: str) -> str:
    """Returns which database the service is, or "". Its name counts if its image says nothing."""
    for text in (image.rpartition("/")[2], name.lower()):
        if (match := _DATABASE_IMAGE.fullmatch(text)) and match[1] in _DATABASE_PORTS:
            return match[1]
    return "other" if re.search(r"(^|[-_])(db|database)[-_]?\d*$", name.lower()) else ""


def _checked_ports(name: str, service: dict[str, Any]) -> list[int]:
    own = ("localhost", "127.0.0.1", "0.0.0.0", name, service.get("hostname"))
    urls = re.findall(r"https?://([\w.-]+):(\d{1,5})\b", str(service.get("healthcheck")))
    return [int(port) for host, port in urls if host in own]


def _declared_ports(service: dict[str, Any]) -> list[int]:
    ports: list[int] = []
    for entry in [*(service.get("ports") or []), *(service.get("expose") or [])]:
        text = str(entry)
        if isinstance(entry, dict):
            text = f"{entry.get('target')}/{entry.get('protocol', 'tcp')}"
        if match := re.search(r"(?:^|:)(\d{1,5})(?:-(\d{1,5}))?(?:/tcp)?$", text):
            ports += range(int(match[1]), int(match[2] or match[1]) + 1)[:_WIDEST_RANGE]
    return ports


def _replicas(service: dict[str, Any]) -> int:
    count = str(service.get("scale", _mapping(service.get("deploy")).get("replicas", 1)))
    return int(count) if count.isdecimal() else 1


def _restarts(service: dict[str, Any]) -> bool:
    if policy := _mapping(_mapping(service.get("deploy")).get("restart_policy")):
        return bool(policy.get("condition") != "none")
    return str(service.get("restart")).startswith(("always", "unless-stopped", "on-failure"))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
