"""The relay's process, between real sockets."""

import queue
import random
import socket
import struct
import threading
from contextlib import closing

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.local.ports import HOST, PortBlocks
from chaos.cluster.local.relaying import RelayProcess
from chaos.cluster.relays import Relays
from tests.command import eventually
from tests.relay.talks import TALKS, resp


class Link:
    def __init__(self, listener, port, process):
        self._listener, self._port, self.process = listener, port, process
        self.relays, self.holds, self.sockets = Relays(), queue.Queue(), []
        self.relays.each.append(process.relay)
        process.relay.route(("a", "b"), port, listener.getsockname())

    def connect(self):
        ends = socket.create_connection((HOST, self._port)), self._listener.accept()[0]
        for end in ends:
            end.settimeout(30)
        self.sockets += ends
        return ends

    def hold(self):
        return self.holds.get(timeout=30)


@pytest.fixture
def link():
    with (
        closing(PortBlocks()) as ports,
        socket.create_server((HOST, 0)) as listener,
        closing(RelayProcess()) as process,
    ):
        yield (made := Link(listener, ports.take(), process))
        for each in made.sockets:
            each.close()


def receive(end, size=-1):
    with end.makefile("rb", buffering=0) as stream:
        data = b""
        while len(data) != size and (
            more := stream.read(size - len(data) if size > 0 else 1 << 20)
        ):
            data += more
        return data


@pytest.mark.parametrize("talk", TALKS.values(), ids=TALKS)
def test_what_it_holds_and_lets_go_arrives_unchanged(link, talk):
    names = []

    def let_go(hold):
        names.append(hold.message.name)
        hold.let_go()

    link.relays.watch(let_go)
    client, server = link.connect()
    for side, data, _ in talk:
        sender, receiver = (client, server) if side == "request" else (server, client)
        sender.sendall(data)
        assert receive(receiver, len(data)) == data
    assert names == [name for *_, expected in talk for name in expected]
    assert link.relays.links() == {("a", "b"): ""}


def test_garbage_passes_whole_and_a_half_close_gets_its_answer(link):
    client, server = link.connect()
    data = random.Random(1).randbytes(8 << 20)

    def send():
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)

    threading.Thread(target=send).start()
    assert receive(server) == data
    server.sendall(b"thanks")
    server.close()
    assert receive(client) == b"thanks"
    assert link.relays.links() == {("a", "b"): "a protocol that we do not know"}


def test_a_hold_stops_its_own_connection_at_that_message_and_no_other(link):
    link.relays.watch(lambda x: link.holds.put(x) if x.message.name == "DEL b" else x.let_go())
    (client, server), (other, other_server) = link.connect(), link.connect()
    first, rest = resp("SET", "a", "1"), resp("DEL", "b") + resp("GET", "c")
    client.sendall(first + rest)
    client.shutdown(socket.SHUT_WR)
    hold = link.hold()
    other.sendall(first)
    assert receive(other_server, len(first)) == first
    assert server.recv(1000) == first
    hold.let_go()
    assert receive(server) == rest


def test_a_dropped_message_never_arrives_and_both_ends_see_a_reset(link):
    link.relays.watch(link.holds.put)
    client, server = link.connect()
    client.sendall(resp("DEL", "b"))
    assert link.hold().drop()
    for end in (client, server):
        with pytest.raises(ConnectionResetError):
            end.recv(100)


def test_a_reset_is_passed_on(link):
    client, server = link.connect()
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()
    with pytest.raises(ConnectionResetError):
        client.recv(100)


def test_it_takes_no_more_than_a_slow_reader_does(link):
    client, _ = link.connect()
    client.settimeout(1)
    with pytest.raises(TimeoutError):
        client.sendall(bytes(200 << 20))


def test_what_is_held_is_let_go_when_the_harness_dies(link):
    link.relays.watch(link.holds.put)
    client, server = link.connect()
    client.sendall(message := resp("DEL", "b"))
    link.hold()
    link.process._process.stdin.close()
    assert receive(server, len(message)) == message
    eventually(lambda: link.process._process.poll() is not None)
    with pytest.raises(ClusterError, match="the relay of this machine has ended"):
        link.relays.check()
