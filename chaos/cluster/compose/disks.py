"""This module checks that all under a path is on the small volume that `disk-full` fills."""

from pathlib import PurePosixPath
from typing import Any

from chaos.cluster.base import ClusterError


def check_disk(node: str, container: Any, path: str, target: str) -> None:
    """`target` is where the volume is mounted. Only a container shows its image's volumes too."""
    writable = [each["Destination"] for each in container["Mounts"] if each["RW"]]
    writable += container["HostConfig"].get("Tmpfs") or ()
    full, ours = PurePosixPath(path), PurePosixPath(target)
    for mount in sorted(map(PurePosixPath, writable)):
        is_on_top = mount != ours and mount.is_relative_to(ours)
        if is_on_top and (mount.is_relative_to(full) or full.is_relative_to(mount)):
            raise ClusterError(
                f"disk-full cannot fill {path} on the node '{node}': {mount} is a mount of its "
                "own, and would keep its room; give that as the path, or mount it read-only"
            )
