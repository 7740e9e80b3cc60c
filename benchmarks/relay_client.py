"""Prints the seconds of a round trip to the Redis at $REDIS, and the bytes that go in a second."""

import os
import socket
import time
from statistics import median

_LARGE = 4_000_000


def connect() -> socket.socket:
    host, port = os.environ["REDIS"].split(":")
    while True:
        try:
            link = socket.create_connection((host, int(port)))
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            seconds(link, 1, 1)
        except OSError:
            time.sleep(0.1)
        else:
            return link


def seconds(link: socket.socket, size: int, times: int) -> float:
    message = b"*3\r\n$3\r\nSET\r\n$6\r\njob:17\r\n$%d\r\n%b\r\n" % (size, b"x" * size)
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        link.sendall(message)
        if link.recv(100) != b"+OK\r\n":
            raise ConnectionError
        taken.append(time.perf_counter() - began)
    return median(taken)


if __name__ == "__main__":
    with connect() as redis:
        print(seconds(redis, 100, 9000), _LARGE / seconds(redis, _LARGE, 50))
