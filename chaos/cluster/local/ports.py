"""This module reserves loopback ports, so that no other run takes one while a node is down."""

import random
import socket

from chaos.cluster.base import ClusterError

HOST = "127.0.0.1"
# Below every system's range for outgoing connections.
_FIRST, _LAST, _BLOCK = 20_000, 32_000, 32


class PortBlocks:
    """Ports are taken in whole blocks. Holding a block's first port keeps other runs out."""

    def __init__(self) -> None:
        self._claims: list[socket.socket] = []
        self._free: list[int] = []

    def take(self) -> int:
        while True:
            if not self._free:
                self._claim_block()
            port = self._free.pop()
            if trial := _bound(port):
                trial.close()
                return port

    def _claim_block(self) -> None:
        starts = range(_FIRST, _LAST, _BLOCK)
        for start in random.SystemRandom().sample(starts, len(starts)):
            if claim := _bound(start):
                self._claims.append(claim)
                self._free = list(range(start + 1, start + _BLOCK))
                return
        raise ClusterError(f"no free ports between {_FIRST} and {_LAST}")

    def close(self) -> None:
        for claim in self._claims:
            claim.close()


def _bound(port: int) -> socket.socket | None:
    holder = socket.socket()
    try:
        holder.bind((HOST, port))
    except OSError:
        holder.close()
        return None
    return holder
