import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Event

from chaos.cluster.local.ports import HOST, PortBlocks
from chaos.cluster.local.proxy import LinkProxy, Route


def test_no_connection_hangs_that_comes_just_as_its_peer_dies():
    is_over = Event()

    def keep_connecting(port):
        while not is_over.is_set():
            with suppress(ConnectionError), socket.create_connection((HOST, port), 20) as client:
                client.sendall(b"?")
                client.recv(1)

    with closing(PortBlocks()) as ports, ThreadPoolExecutor() as pool:
        route = Route(("a", "b"), ports.take(), ports.take())
        with closing(LinkProxy([route])) as proxy:
            clients = [pool.submit(keep_connecting, route.listen) for _ in range(4)]
            for number in range(600):
                proxy.set_up("b", number % 2 == 0)
            is_over.set()
            for client in clients:
                assert client.exception() is None
