"""Ports that the engine fills in late."""

import threading

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.ports import await_published


def gateway(ports, status="running"):
    return {"State": {"Status": status, "ExitCode": 2}, "NetworkSettings": {"Ports": ports}}


def bound(port):
    return [{"HostIp": "127.0.0.1", "HostPort": port}]


def test_it_asks_until_every_port_is_there():
    late = [None, [], bound(""), bound("0"), bound("5002")]
    answers = [None, {}, *({"1/tcp": bound("5001"), "2/tcp": each} for each in late)]
    inspect = map(gateway, answers).__next__
    assert await_published(inspect, [1, 2], threading.Event()) == {1: 5001, 2: 5002}


def test_a_port_that_never_comes_is_named():
    with pytest.raises(ClusterError, match=r"after 0\.1s: 2$"):
        await_published(lambda: gateway({"1/tcp": bound("5001")}), [1, 2], threading.Event(), 0.1)


def test_a_gateway_that_has_exited_is_not_waited_for():
    with pytest.raises(ClusterError, match="exited with status 2"):
        await_published(lambda: gateway({}, "exited"), [1], threading.Event())


def test_a_run_that_is_stopping_does_not_wait():
    (stopping := threading.Event()).set()
    with pytest.raises(ClusterError, match="stopped"):
        await_published(lambda: gateway({}), [1], stopping)
