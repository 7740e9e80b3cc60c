"""The Docker engine goes away in the middle of a run."""

import os
import socket
import threading
from contextlib import suppress

import pytest

from tests.command import read_until

ENGINE = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")


class Line:
    """A socket that leads to the real engine until it is cut."""

    def __init__(self, path):
        self._server = socket.create_server(str(path), family=socket.AF_UNIX)
        self._sockets = [self._server]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, engine = self._server.accept()[0], socket.socket(socket.AF_UNIX)
                engine.connect(ENGINE)
                self._sockets += [client, engine]
                for ends in ((client, engine), (engine, client)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    @staticmethod
    def _carry(source, sink):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


@pytest.mark.docker
def test_the_run_is_inconclusive_and_clean_removes_it_later(schedchaos):
    line, real = Line(schedchaos.scratch / "engine"), dict(schedchaos.env)
    schedchaos.env["DOCKER_HOST"] = f"unix://{schedchaos.scratch}/engine"
    file = schedchaos.write("idle.yaml", "{version: 1, target: reference, steps: [sleep: 1m]}")
    process = schedchaos.start("run", file, "--runtime", "compose", "--json")
    read_until(process.stderr, "sleep: 1m")
    line.cut()
    ended = schedchaos.finish(process)
    schedchaos.env = real
    assert "removed run" in schedchaos("clean").stdout
    assert schedchaos.leftovers("compose") == []
    assert (ended.status, ended.result["findings"]) == (3, [])
    assert "the cluster could not be removed" in ended.doubts
    assert schedchaos("check", ended.result["path"]).status == 3
    assert schedchaos("report", ended.result["path"]).status == 0
