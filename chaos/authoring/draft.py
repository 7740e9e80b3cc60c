"""This module drafts a first target and experiment, with a comment at every guess."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from chaos.authoring.leader import Leaders, guess_leaders
from chaos.authoring.queue import guess_queue
from chaos.authoring.services import Service, describe_services
from chaos.authoring.stack import Stack, find_compose_files, read_stack
from chaos.spec.problems import BadInput

_FILES = ("target.yaml", "first-experiment.yaml")
_QUEUE_NOTES = (
    "this looks like a job queue, so it needs no leader and no list of jobs",
    "give your application one task that runs: /schedchaos/job NAME SECONDS STATUS",
)


def write_drafts(compose_files: Sequence[Path], profiles: Sequence[str], folder: Path) -> str:
    """Writes the drafts, and returns a message that says what to do next."""
    files = find_compose_files(compose_files)
    for name in _FILES:
        if os.path.lexists(folder / name):
            raise BadInput.saying(f"{folder / name} exists already; move it, or give --output DIR")
    stack = read_stack(files, profiles)
    services = describe_services(stack)
    members = [service for service in services if not service.left_alone]
    # If no service looks like a node, the guess is wrong, so take every service that is on.
    members = members or [each for each in services if stack.is_on(each.name) and each.replicas]
    if not members:
        raise BadInput.saying(f"no service of {files[0]} has any replicas")
    nodes = {name: service for service in members for name in _node_names(service)}
    leaders, queue = guess_leaders(nodes), guess_queue(nodes)
    values = {
        "name": files[0].resolve().parent.name,
        "compose": [os.path.relpath(file, folder) for file in files],
        "profiles": stack.profiles,
        "nodes": nodes,
        "groups": _groups(nodes, leaders.names),
        "leaders": leaders,
        "queue": queue,
        "workers": "all-workers" if "workers" in nodes else "workers",
        "by_http": all("api" in nodes[name].ports for name in leaders.names),
        "others": [service for service in services if service not in members],
    }
    pages = Environment(
        loader=PackageLoader("chaos.authoring"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters["scalar"] = _scalar
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            template = pages.get_template(f"queue-{name}.j2" if queue else f"{name}.j2")
            (folder / name).write_text(template.render(values), "utf-8")
    except OSError as error:
        raise BadInput.saying(f"cannot write in {folder}: {error.strerror}") from None
    target, experiment = (shlex.quote(str(folder / name)) for name in _FILES)
    said = [*_notes(stack), *(_QUEUE_NOTES if queue else _leader_notes(nodes, leaders))]
    notes = "".join(f"note: {note}\n" for note in said)
    return (
        f"wrote {target} and {experiment}, with the nodes {', '.join(nodes)}\n{notes}\n"
        f"1. Edit the lines of {target} that say GUESS, and say in `delivery` what it promises.\n"
        f"2. schedchaos probe {target}\n"
        f"3. schedchaos run {experiment}"
    )


def _notes(stack: Stack) -> Iterator[str]:
    if not stack.resolved:
        yield "without Docker and Compose, variables, `include` and `extends` were not followed"
    if stack.profiles:
        yield f"profiles that are on: {', '.join(stack.profiles)}"
    if stack.profiles_off:
        yield f"profiles that are off: {', '.join(stack.profiles_off)}; --profile turns one on"


def _leader_notes(nodes: dict[str, Service], leaders: Leaders) -> Iterator[str]:
    if not leaders.guessed:
        yield f"cannot tell which node leads, if any; {leaders.names[0]} only stands in"
    for name in leaders.names:
        if "api" not in nodes[name].ports:
            yield f"cannot tell how to ask {name}: it shows no port that could be an HTTP API"
        elif not nodes[name].api_is_known:
            yield f"cannot tell whether port {nodes[name].ports['api']} of {name} is an HTTP API"


def _node_names(service: Service) -> list[str]:
    numbered = [f"{service.name}-{number + 1}" for number in range(service.replicas)]
    return numbered if service.replicas > 1 else [service.name]


def _groups(nodes: dict[str, Service], leaders: list[str]) -> dict[str, str]:
    stems = {name: re.sub(r"[-_]?\d+$|[-_][a-z]$", "", name) for name in nodes}
    sizes = Counter(stems.values())
    groups = {name: f"{stem}s" for name, stem in stems.items() if sizes[stem] > 1}
    groups |= dict.fromkeys(leaders, "controllers") if len(leaders) > 1 else {}
    return {name: f"all-{group}" if group in nodes else group for name, group in groups.items()}


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[\w./][\w./-]*", text) else json.dumps(text, ensure_ascii=False)
