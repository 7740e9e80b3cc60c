"""A Compose run leaves no connection to the engine open. The engine here is made up."""

import socket
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import docker
import pytest

from chaos.cluster.base import NoAnswer, Output
from chaos.cluster.compose import shell
from chaos.cluster.compose.changes import ContainerChanges
from chaos.cluster.compose.runtime import ComposeCluster
from chaos.cluster.compose.shell import Shells
from tests.command import eventually


@pytest.fixture
def engine(monkeypatch):
    """Its `meanwhile` is called while a command runs."""
    engine = SimpleNamespace(opened=[], closed=[], sent=[], meanwhile=lambda: None)

    class Exec:
        def __init__(self, *arguments):
            engine.opened.append(self)
            self.stream = Mock(close=lambda: engine.closed.append(self))

        def script(self, text, deadline):
            engine.sent.append(text)
            if text != "printf $$":
                engine.meanwhile()
            return Output(0, b"7", b"")

    monkeypatch.setattr(shell, "_Exec", Exec)
    return engine


def test_a_shell_is_kept_until_a_reset(engine):
    shells = Shells(None, "node")
    for resets in range(2):
        shells.run(["true"], 1)
        shells.run(["true"], 1)
        assert (len(engine.opened), len(engine.closed)) == (resets + 1, resets)
        shells.reset()
    assert engine.closed == engine.opened


def test_a_shell_that_was_busy_at_a_reset_is_closed(engine):
    shells = Shells(None, "node")
    engine.meanwhile = shells.reset
    assert shells.run(["true"], 1).status == 0
    assert engine.closed == engine.opened


def test_only_the_streams_that_were_open_at_an_exit_are_hung_up(engine):
    shells = Shells(None, "toolbox")
    earlier = shells.spawn(["strace"])
    shells.hang_up_after(0.01)
    later = shells.spawn(["strace"])
    eventually(lambda: earlier.hang_up.called)
    assert not later.hang_up.called


def test_a_command_that_comes_after_the_end_leaves_no_shell(engine):
    shells = Shells(None, "node")
    shells.close()
    assert shells.run(["true"], 1).status == 0
    assert engine.closed == engine.opened


@pytest.mark.parametrize("restarted", [False, True])
def test_a_command_that_timed_out_is_killed_unless_its_container_restarted(engine, restarted):
    shells = Shells(None, "node")

    def time_out():
        engine.meanwhile = lambda: None
        if restarted:
            shells.reset()
        raise TimeoutError

    engine.meanwhile = time_out
    with pytest.raises(NoAnswer):
        shells.run(["sleep", "9"], 1)
    if restarted:
        shells.run(["true"], 1)
    assert eventually(lambda: any("kill" in text for text in engine.sent) != restarted)


@pytest.mark.parametrize("followed", [False, True])
def test_the_stream_of_events_is_closed(followed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        accepted = []

        def answer():
            accepted.append(connection := server.accept()[0])
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")

        threading.Thread(target=answer, daemon=True).start()
        api = docker.APIClient(f"tcp://127.0.0.1:{server.getsockname()[1]}", version="1.44")
        api.trust_env = False
        cluster = object.__new__(ComposeCluster)
        cluster._closing, cluster._nodes, cluster._shells = threading.Event(), {}, []
        cluster._support = cluster._tunnel = cluster._reach = None
        changes = cluster._changes = ContainerChanges(api, {})
        response = changes._stream._response.raw._fp
        if followed:
            cluster._in_background(lambda: cluster._follow(changes, set()))
            cluster._closing.wait(0.1)
        with api, accepted[0]:
            cluster._disconnect()
            assert response.closed
