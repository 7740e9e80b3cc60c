"""Compose itself resolves the user's Compose files."""

import json
from pathlib import Path
from typing import Any

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.command import ComposeCommand
from chaos.spec.problems import NOWHERE, BadInput, Where


def resolve(
    engine: ComposeCommand,
    files: list[Path],
    profiles: list[str],
    env: dict[str, str],
    where: Where = NOWHERE,
) -> Any:
    """Returns one JSON model, in which a literal `$` is still written `$$`."""
    arguments = [part for file in files for part in ("--file", str(file))]
    arguments += [part for profile in profiles for part in ("--profile", profile)]
    try:
        text = engine.compose([*arguments, "-p", "schedchaos", "config", "--format", "json"], env)
    except ClusterError as error:
        if "types.SSHKey" in str(error):
            message = "Compose cannot export a `build.ssh` key that has a path"
            raise BadInput.at(where, f"{message}; use `default`, or a built image") from None
        raise BadInput.at(where, f"Compose cannot read this: {error}") from None
    return json.loads(text)
