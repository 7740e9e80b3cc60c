"""A project's images are built only when their sources have changed."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from docker.errors import APIError

from chaos.cluster.compose.engine import Engine, docker_errors, short_name

_REPOSITORY = "schedchaos-build"
_MOST_FILES = 5000
_ALWAYS = "latest"
_NO_SOURCES = re.compile(r"\.git|\.pytest_cache|__pycache__|\d{8}T\d{6}Z-.*")
"""A run itself changes these folders. The last is a stored run's."""


def name_images(engine: Engine, services: dict[str, Any]) -> dict[str, str]:
    """Gives each build an image name of ours, so that no tag of the user's is overwritten.

    Returns, for each image that has to be built, a service that builds it.
    """
    local = _local_images(engine)
    names: dict[str, str] = {}
    renamed: dict[str, str] = {}
    missing: dict[str, str] = {}
    for name, service in services.items():
        if not (build := service.get("build")):
            continue
        recipe = json.dumps(build, sort_keys=True)
        if recipe not in names:
            slug = re.sub(r"[^a-z0-9]+", "", Path(build.get("context", "")).name.lower()) or "image"
            names[recipe] = f"{_REPOSITORY}/{slug}-{_digest(recipe)}:{_fingerprint(build, local)}"
        if "image" in service:
            renamed[service["image"]] = names[recipe]
        image = service["image"] = names[recipe]
        build.pop("tags", None)
        service.pop("pull_policy", None)
        if _is_due(image, local):
            missing.setdefault(image, name)
    for service in services.values():
        if service.get("image") in renamed:
            service["image"] = renamed[service["image"]]
    return missing


def needs_building(engine: Engine, image: str) -> bool:
    return _is_due(image, _local_images(engine))


def drop_older(engine: Engine, image: str) -> None:
    """A run makes its toolboxes from a tag, so one that a container was made from stays."""
    with docker_errors("remove older images"):
        kept = {image, *(short_name(each["Image"]) for each in engine.api.containers(all=True))}
        for tag in _local_images(engine).keys() - kept:
            if tag.partition(":")[0] == image.partition(":")[0]:
                with suppress(APIError):  # Another run has just removed it, or begun to use it.
                    engine.api.remove_image(tag)


def _local_images(engine: Engine) -> dict[str, str]:
    """Returns the ids of the images, by tag."""
    with docker_errors("list images"):
        images = engine.api.images()
    return {short_name(tag): each["Id"] for each in images for tag in each["RepoTags"] or ()}


def _is_due(image: str, local: dict[str, str]) -> bool:
    return image not in local or image.endswith(_ALWAYS)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _fingerprint(build: dict[str, Any], local: dict[str, str]) -> str:
    """Covers the context's files and the local images that the Dockerfile may start from."""
    context = Path(build.get("context", "."))
    dockerfile = context / build.get("dockerfile", "Dockerfile")
    if not dockerfile.is_file() or build.keys() & {"additional_contexts", "no_cache", "pull"}:
        return _ALWAYS
    recipe = dockerfile.read_text(errors="replace") + json.dumps(build)
    facts = [recipe]
    facts += [
        image for tag, image in sorted(local.items()) if tag.removesuffix(":latest") in recipe
    ]
    for parent, folders, files in os.walk(context):
        folders[:] = sorted(name for name in folders if not _NO_SOURCES.fullmatch(name))
        for file in sorted(files):
            try:
                status = os.lstat(os.path.join(parent, file))
            except OSError:
                return _ALWAYS
            facts.append(f"{parent}/{file} {status.st_size} {status.st_mtime_ns} {status.st_mode}")
        if len(facts) > _MOST_FILES:
            return _ALWAYS
    return _digest("\n".join(facts))
