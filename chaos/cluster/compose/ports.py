"""This module keeps a service's TCP ports, and says which of them Toxiproxy carries."""

from collections.abc import Iterable
from typing import Any

_MOST = 16
"""More than this is a range to draw from, and no list of what is listening."""
_MOST_FOUND = 32


class Ports:
    def __init__(self, known: set[int], direct: set[int]) -> None:
        self.known = known
        """These ports were known before the service started, so no connection escapes the proxy."""
        self.found: set[int] = set()
        """These ports were found after the service started."""
        self.direct = direct
        self.listening: set[int] = set()

    @property
    def carried(self) -> set[int]:
        """A port that was found may open again at any moment, so it is never held closed."""
        return (self.known | self.found & self.listening) - self.direct

    @property
    def are_all_open(self) -> bool:
        return self.listening >= self.known | self.found

    def find(self, listening: set[int]) -> set[int]:
        """Returns the listening ports that are new."""
        new = sorted(listening - self.known - self.found - self.direct)
        room = _MOST_FOUND - len(self.found)
        self.found.update(new[:room])
        return set(new[:room])


def declared_ports(service: dict[str, Any]) -> set[int]:
    published = [
        f"{each['target']}/{each.get('protocol', 'tcp')}" for each in service.get("ports", [])
    ]
    return tcp_ports([*published, *service.get("expose", [])])


def tcp_ports(written: Iterable[str | int]) -> set[int]:
    """Each port is written as `80` or `80/tcp`."""
    numbers = [str(each).removesuffix("/tcp") for each in written]
    ports = {int(number) for number in numbers if number.isdecimal()}
    return ports if len(ports) <= _MOST else set()
