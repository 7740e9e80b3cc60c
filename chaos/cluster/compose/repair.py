"""This module mends what `docker compose config` writes as JSON and cannot read back."""

from typing import Any


def repair(service: dict[str, Any]) -> None:
    for owner in (service, service.get("build") or {}):
        limits = owner.get("ulimits") or {}
        for name, limit in limits.items():
            if isinstance(limit, dict):  # A limit of 0 is left out.
                limits[name] = {"soft": 0, "hard": 0} | limit
    for devices in (service.get("blkio_config") or {}).values():
        if isinstance(devices, list):  # Their keys are capitalised.
            devices[:] = [{key.lower(): value for key, value in each.items()} for each in devices]
    if service.get("memswap_limit") == "-1":  # As text, a size cannot be negative.
        service["memswap_limit"] = -1
