"""A first target and experiment, with comments at everything that had to be guessed."""

import json
import os
import re
import shlex
from collections import Counter
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from chaos.authoring.services import Service, find_compose_files, read_services
from chaos.spec.problems import BadInput

_DECIDES = re.compile(r"control|ctl|master|primary|leader|backup|standby|server|manager|api|head")
_WORKS = re.compile(r"worker|agent|node|client|exec|runner")
_FILES = ("target.yaml", "first-experiment.yaml")


def write_drafts(compose_file: Path | None, folder: Path) -> str:
    """Says what was written, and what to do next."""
    files = find_compose_files(compose_file)
    for name in _FILES:
        if os.path.lexists(folder / name):
            raise BadInput.saying(f"{folder / name} exists already; move it, or give --output DIR")
    services = read_services(files)
    members = [service for service in services if not service.left_alone] or services
    if not members:
        raise BadInput.saying(f"{files[0]} has no services")
    nodes = {name: service for service in members for name in _node_names(service)}
    deciders = [name for name in nodes if _DECIDES.search(name) and not _WORKS.search(name)]
    deciders = deciders or [max(nodes, key=lambda name: bool(nodes[name].ports))]
    groups = _groups(nodes, deciders)
    values = {
        "name": files[0].resolve().parent.name,
        "compose": [os.path.relpath(file, folder) for file in files],
        "nodes": nodes,
        "groups": groups,
        "deciders": deciders,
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
            (folder / name).write_text(pages.get_template(f"{name}.j2").render(values), "utf-8")
    except OSError as error:
        raise BadInput.saying(f"cannot write in {folder}: {error.strerror}") from None
    target, experiment = (shlex.quote(str(folder / name)) for name in _FILES)
    return (
        f"wrote {target} and {experiment}, with the nodes {', '.join(nodes)}\n\n"
        f"1. Edit the lines of {target} that say GUESS.\n"
        f"2. schedchaos probe {target}\n"
        f"3. schedchaos run {experiment}"
    )


def _node_names(service: Service) -> list[str]:
    numbered = [f"{service.name}-{number + 1}" for number in range(service.replicas)]
    return numbered if service.replicas > 1 else [service.name]


def _groups(nodes: dict[str, Service], deciders: list[str]) -> dict[str, str]:
    stems = {name: re.sub(r"[-_]?\d+$|[-_][a-z]$", "", name) for name in nodes}
    sizes = Counter(stems.values())
    groups = {name: f"{stem}s" for name, stem in stems.items() if sizes[stem] > 1}
    groups |= dict.fromkeys(deciders, "controllers") if len(deciders) > 1 else {}
    return {name: f"all-{group}" if group in nodes else group for name, group in groups.items()}


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[\w./][\w./-]*", text) else json.dumps(text, ensure_ascii=False)
