"""What Toxiproxy carries, what goes round it, and what it would break."""

import pytest
import yaml

from tests.cluster.test_compose import on_compose
from tests.systems.images import PYTHON

pytestmark = pytest.mark.docker
SLOW = {"latency": {"nodes": "client", "delay": "300ms"}}
NO_MESSAGE = {"wait": {"request": "none", "nodes": "client", "timeout": "10ms", "optional": True}}
with_and_without_a_relay = pytest.mark.parametrize(
    "relay", [[], [NO_MESSAGE]], ids=["bare", "relay"]
)


def chatting(schedchaos, habit, steps, database=None, **target):
    """The node `client` talks to port 7000 of `database`, which is no node."""
    services = {
        "server": PYTHON | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "database": PYTHON
        | {"command": ["/systems/chatter.py", "serve", "7000"]}
        | (database or {}),
        "client": PYTHON | {"command": ["/systems/chatter.py", habit, "database:7000"]},
    }
    nodes = {"server": {"ports": {"api": 8080}}, "client": {}}
    compose = yaml.safe_dump({"services": services})
    file = on_compose(schedchaos, compose, steps, nodes=nodes, linger="0s", **target)
    return schedchaos.run(file, runtime="compose")


def logs(word, **more):
    return {"wait": {"log": word, "nodes": "client", **more}}


@pytest.mark.parametrize(("habit", "database"), [("stay", {"expose": [7000]}), ("redial", None)])
def test_latency_reaches_a_port_that_the_target_does_not_list(schedchaos, habit, database):
    # The first line may come while the fault is being made. The next two frame a whole exchange.
    slowed = [SLOW, logs("slow"), logs("slow", nth=2)]
    steps = [logs("quick"), *slowed, "heal", *slowed]
    ended = chatting(schedchaos, habit, steps, database)
    assert [fault["effective"] for fault in ended.result["faults"]] == [True, True]
    assert ended.result["faults"][1]["bypasses"] == []


def test_a_connection_that_escapes_is_named(schedchaos):
    # It listens and dials in one breath, so the connection is there before we can see the port.
    early = (
        "import socket, time\n"
        "server = socket.create_server(('', 50051)); near = server.accept()[0]; server.close()\n"
        "while near.recv(5): near.sendall(b'pong'); time.sleep(0.1)"
    )
    eager = (
        "import socket\n"
        "while (far := socket.socket()).connect_ex(('database', 50051)): far.close()\n"
        "while far.send(b'ping'): print(far.recv(5), flush=True)"
    )
    wait = "import time; time.sleep(4)\n"
    services = {
        "server": PYTHON | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "database": PYTHON | {"command": ["-c", wait + early]},
        "client": PYTHON | {"command": ["-c", eager]},
    }
    nodes = {"server": {"ports": {"api": 8080}}, "client": {}}
    steps = [logs("pong"), SLOW, {"sleep": "1s"}]
    file = on_compose(schedchaos, yaml.safe_dump({"services": services}), steps, nodes=nodes)
    ended = schedchaos.run(file, runtime="compose")
    assert ended.status == 3
    assert "latency missed connections to database:50051" in ended.doubts
    assert "not slowed, as no proxy carried it: client to database:50051" in ended.stderr


@with_and_without_a_relay
def test_a_half_close_ends_the_run_and_blames_nobody(schedchaos, relay):
    ended = chatting(schedchaos, "half-close", [logs("never"), SLOW, *relay], {"expose": [7000]})
    assert (ended.status, ended.result["findings"]) == (3, [])
    assert "give the target `direct: [database:7000]`" in ended.doubts
    assert "timed out" not in ended.doubts


def test_a_direct_port_loses_no_answer(schedchaos):
    steps = [logs("quick"), SLOW, {"sleep": "1s"}]
    ended = chatting(schedchaos, "half-close", steps, {"expose": [7000]}, direct=["database:7000"])
    assert ended.result["faults"][0]["bypasses"] == ["client to database:7000"]
    assert "lost" not in (schedchaos.stored_runs()[0] / "logs/client.log").read_text()


@with_and_without_a_relay
def test_a_client_that_gives_up_beside_one_that_closes_politely_is_no_half_close(schedchaos, relay):
    steps = [logs("left"), SLOW, {"sleep": "3s"}, *relay]
    ended = chatting(schedchaos, "give-up,polite", steps, {"expose": [7000]})
    assert (ended.status, ended.doubts) == (0, "")
