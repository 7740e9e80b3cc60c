"""Compose files as people write them, and a runtime whose own parts fail."""

import json
from contextlib import closing

import pytest
import yaml

from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.images import name_images
from chaos.history.events import FaultBegan, ServiceStarted
from chaos.store.stored import StoredRun
from tests.command import docker, read_until
from tests.systems.images import PYTHON
from tests.systems.toys import toy

pytestmark = pytest.mark.docker
SHARED = f"x-python: &python {yaml.safe_dump(PYTHON, default_flow_style=True, width=1000)}"
REALISTIC = """
name: the-users-own
services:
  seed:
    <<: *python
    command: [-c, "open('/shared/seeded', 'w')"]
    volumes: [shared:/shared]
  database:
    <<: *python
    command: [/systems/echo.py, "0.0.0.0:5432", "nobody:1"]
    networks: [back]
    healthcheck:
      test: [CMD, python3, -c, "import socket; socket.create_connection(('localhost', 5432))"]
      interval: 500ms
      retries: 60
  server:
    <<: *python
    container_name: shop-server
    hostname: head
    command: [/systems/toy.py, "0.0.0.0:8080"]
    restart: always
    ports: ["127.0.0.1:18080:8080"]
    env_file: server.env
    environment: {PROJECT: "${COMPOSE_PROJECT_NAME}", PRICE: $$5, DB_PASSWORD: hunter2hunter2}
    networks:
      front: {ipv4_address: 10.213.77.2, aliases: [api.shop]}
      back: {}
    depends_on:
      seed: {condition: service_completed_successfully}
      database: {condition: service_healthy}
  worker:
    <<: *python
    profiles: [workers]
    command: [/systems/echo.py, "0.0.0.0:80", "10.213.77.2:8080"]
    deploy: {replicas: 2}
    networks: [front]
  debugger:
    image: never-pulled
    profiles: [debug]
networks:
  front: {ipam: {config: [{subnet: 10.213.77.0/24}]}}
  back: {internal: true}
volumes:
  shared: {name: the-users-data}
"""
LOOK_AROUND = """
import os, socket
assert (os.environ["PRICE"], os.environ["FROM_FILE"], os.environ["LAYER"]) == ("$5", "a b", "2")
assert os.path.exists("/shared/seeded") and socket.gethostname() == "head"
socket.create_connection(("database", 5432))
assert len(socket.gethostbyname_ex("worker")[2]) == 2
names = [f"{os.environ['PROJECT']}-{each}" for each in ("worker-1", "worker-2", "database-1")]
assert len(set(map(socket.gethostbyname, names))) == 3
open("/proc/1/fd/1", "w").write("the password is " + os.environ["DB_PASSWORD"] + "\\n")
"""
REACH = """
import socket, sys
for name in ("server", "shop-server", "head", "api.shop", "10.213.77.2"):
    try:
        socket.create_connection((name, 8080), 5 if sys.argv[1] == "yes" else 0.3)
        assert sys.argv[1] == "yes", name
    except TimeoutError:
        assert sys.argv[1] == "no", name
"""


def on_compose(schedchaos, compose, steps, operations=None, **target):
    schedchaos.write("compose.yaml", SHARED + compose)
    target = {"compose": "compose.yaml", "nodes": {"server": {"ports": {"api": 8080}}}} | target
    file = toy(schedchaos, steps, target=target)
    whole = yaml.safe_load((schedchaos.folder / "target.yaml").read_text())
    whole["observe"]["jobs"]["nodes"] = "server"
    whole["operations"] |= operations or {}
    schedchaos.write("target.yaml", yaml.safe_dump(whole))
    return file


def test_a_compose_file_that_uses_everything(schedchaos):
    schedchaos.write("server.env", 'FROM_FILE="a b"\n')
    layer = "services: {server: {environment: {LAYER: '2'}, volumes: ['shared:/shared']}}"
    steps = [
        {"do": "look-around"},
        {"partition": {"nodes": "worker-1", "from": "server"}},
        {"do": {"operation": "cannot-reach", "nodes": "worker-1"}},
        {"do": {"operation": "can-reach", "nodes": "worker-2"}},
        "heal",
        {"kill": {"nodes": "worker-1", "for": "1s"}},
        {"do": {"operation": "can-reach", "nodes": "worker-1"}},
    ]
    scripts = {
        "look-around": [LOOK_AROUND],
        "can-reach": [REACH, "yes"],
        "cannot-reach": [REACH, "no"],
    }
    file = on_compose(
        schedchaos,
        REALISTIC,
        steps,
        {
            name: {"exec": ["python3", "-c", *rest], "timeout": "30s"}
            for name, rest in scripts.items()
        },
        profiles=["workers"],
        nodes={"server": {"ports": {"api": 8080}}, "worker-1": {}, "worker-2": {}},
    )
    target = schedchaos.folder / "target.yaml"
    layers = f"compose: [compose.yaml, {schedchaos.write('more.yaml', layer)}]"
    target.write_text(target.read_text().replace("compose: compose.yaml", layers))
    ended = schedchaos.run(file, runtime="compose")
    assert (ended.status, ended.doubts) == (0, "")
    assert "password is [secret]" in (schedchaos.stored_runs()[0] / "logs/server.log").read_text()
    assert "the-users-data" not in docker("volume", "ls")
    assert schedchaos.leftovers("compose") == []


def test_a_restart_policy_does_not_hide_a_crash(schedchaos):
    server = "{<<: *python, restart: always, command: [/systems/toy.py, '0.0.0.0:8080']}"
    compose = f"services: {{server: {server}}}"
    crash = {"crash": {"exec": ["sh", "-c", "(sleep 1; kill 1) >/dev/null 2>&1 &"]}}
    file = on_compose(schedchaos, compose, [{"do": "crash"}, {"sleep": "3s"}], crash)
    assert "crash" in schedchaos.run(file, runtime="compose").failed_checks


@pytest.mark.parametrize(
    ("compose", "refusal"),
    [
        (
            "services: {server: {<<: *python, network_mode: host}, other: *python}",
            "partition cannot be made: the node 'server' has `network_mode: host`",
        ),
        (
            "services: {server: *python, other: {<<: *python, volumes: ['data:/v']}}\n"
            "volumes: {data: {external: true}}",
            "the volume 'data' is external",
        ),
        (
            "services: {server: *python, other: *python, db: {provider: {type: cloud}}}",
            "provider",
        ),
        ("services: {servr: *python, other: *python}", "did you mean 'servr'?"),
        ("services: {server: {imaeg: x}}", "Compose cannot read this"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(schedchaos, compose, refusal):
    nodes = {"server": {"ports": {"api": 8080}}, "other": {}}
    file = on_compose(schedchaos, compose, [{"partition": "server"}], nodes=nodes)
    ended = schedchaos.run(file, runtime="compose")
    assert (ended.status, schedchaos.stored_runs()) == (2, [])
    assert refusal in ended.stderr


def test_a_node_that_cannot_start_shows_its_last_lines(schedchaos):
    ended = schedchaos.run("smoke", "--set", "bugs=no-such-bug", runtime="compose")
    assert ended.status == 3
    assert "exited with status" in ended.doubts
    assert "no-such-bug" in ended.doubts
    assert schedchaos.leftovers("compose") == []


@pytest.mark.parametrize(("signal", "doubt"), [("KILL", "does not answer"), ("STOP", "hangs")])
def test_a_toxiproxy_that_dies_or_hangs_is_a_doubt_and_no_finding(schedchaos, signal, doubt):
    file = schedchaos.write("idle.yaml", "{version: 1, target: reference, steps: [sleep: 1m]}")
    process = schedchaos.start("run", file, "--runtime", "compose", "--json")
    read_until(process.stderr, "sleep: 1m")
    (sidecar,) = (name for name in schedchaos.docker_objects() if "scheduler-sidecar" in name)
    docker("exec", sidecar, "sh", "-c", f"kill -s {signal} $(pidof toxiproxy)")
    ended = schedchaos.finish(process)
    assert (ended.status, ended.result["findings"]) == (3, [])
    assert f"the Toxiproxy of scheduler {doubt}" in ended.doubts
    assert schedchaos.leftovers("compose") == []


def test_every_fault_takes_effect_and_is_undone(schedchaos):
    text = """
    version: 1
    target: reference
    steps:
      - parallel:
          - [latency: {nodes: scheduler, delay: 50ms, for: 2s}]
          - [bandwidth: {nodes: leader, rate: 64KB/s, for: 1s}]
          - [partition: {nodes: scheduler, from: follower, mode: reset, direction: out, for: 1s}]
      - throttle: {nodes: follower, cpus: 0.2, for: 500ms}
      - disk-full: {nodes: leader, path: /state, for: 500ms}
      - pause: {nodes: scheduler, for: 300ms}
      - restart: follower
      - stop: {nodes: scheduler, for: 200ms}
      - signal: {nodes: follower, name: TERM}
    """
    ended = schedchaos.run(schedchaos.write("all.yaml", text), runtime="compose")
    assert (ended.status, len(ended.result["faults"])) == (0, 9)
    assert all(fault["effective"] and fault["until"] for fault in ended.result["faults"])


def test_secrets_and_configs_reach_a_node_and_secrets_stay_hidden(schedchaos):
    schedchaos.env["SHOP_PIN"] = "314159265"
    compose = """
services:
  server:
    <<: *python
    command: [/systems/toy.py, "0.0.0.0:8080"]
    secrets: [pin]
    configs: [{source: motto, target: /motto}]
secrets: {pin: {environment: SHOP_PIN}}
configs: {motto: {content: "hello "}}
"""
    show = {"show": {"exec": ["sh", "-c", "cat /motto /run/secrets/pin >/proc/1/fd/1"]}}
    file = on_compose(schedchaos, compose, [{"do": "show"}, {"do": "well"}], show)
    assert schedchaos.run(file, runtime="compose").status == 0
    assert "hello [secret]" in (schedchaos.stored_runs()[0] / "logs/server.log").read_text()


def test_a_throttle_that_would_raise_a_limit_is_a_doubt(schedchaos):
    server = "{<<: *python, cpus: 0.5, command: [/systems/toy.py, '0.0.0.0:8080']}"
    steps = [{"throttle": {"nodes": "server", "cpus": 1}}]
    file = on_compose(schedchaos, f"services: {{server: {server}}}", steps)
    ended = schedchaos.run(file, runtime="compose")
    assert ended.status == 3
    assert "already limited to 0.5" in ended.doubts


def test_a_model_larger_than_a_pipe_reaches_compose():
    model = {"services": {"big": {"image": "x", "environment": {"A": "x" * (8 << 20)}}}}
    command = ["--file", "-", "-p", "big", "config", "--services"]
    with closing(Engine()) as engine:
        assert engine.compose(command, stdin=json.dumps(model)) == "big\n"


def test_an_image_is_renamed_by_its_sources_and_not_by_stored_runs(schedchaos):
    def name_after_writing(file):
        schedchaos.write(file, "FROM scratch\n")
        services = {"server": {"build": {"context": str(schedchaos.folder)}}}
        with closing(Engine()) as engine:
            return name_images(engine, services).keys()

    first = name_after_writing("Dockerfile")
    assert name_after_writing("results/20260301T020000Z-toy-1/result.json") == first
    assert name_after_writing("server.py") != first


STORE = """
import os, time
while not os.path.exists("/flag/die"):
    time.sleep(0.05)
raise SystemExit("out of memory, and the password is " + os.environ["DB_PASSWORD"])
"""


def test_a_service_that_dies_is_named_as_the_cause_and_its_log_is_kept(schedchaos):
    both = PYTHON | {"volumes": [*PYTHON["volumes"], "./flag:/flag"]}
    services = {
        "server": both | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "store": both | {"command": ["-c", STORE], "environment": {"DB_PASSWORD": "hunter2" * 2}},
    }
    (schedchaos.folder / "flag").mkdir()
    steps = [{"do": "doom"}, {"wait": {"log": "never logged", "timeout": "60s"}}]
    doom = {"doom": {"exec": ["touch", "/flag/die"]}}
    file = on_compose(schedchaos, yaml.safe_dump({"services": services}), steps, doom)
    ended = schedchaos.run(file, runtime="compose")
    assert (ended.status, ended.result["findings"]) == (3, [])
    said = "out of memory, and the password is [secret]"
    assert f"the service store, which is no node, exited with 1\n  | {said}" in ended.doubts
    assert said in (schedchaos.stored_runs()[0] / "logs/services/store.log").read_text()


REAPER = """
import os, subprocess, sys
toy = subprocess.Popen([sys.executable, "/systems/toy.py", "0.0.0.0:8080"])
while True:
    print("reaped a stranger", os.wait(), flush=True)
"""


def test_a_command_that_times_out_leaves_no_process_and_no_orphan(schedchaos):
    server = PYTHON | {"command": ["-c", REAPER], "init": False}
    gone = "while grep -qs 'sleep.10[0]' /proc/[0-9]*/cmdline; do sleep 0.05; done"
    operations = {
        "hang": {"exec": ["sh", "-c", "sleep 100 | sh -c 'sleep 100; :'"], "timeout": "500ms"},
        "gone": {"exec": ["sh", "-c", gone], "timeout": "20s"},
    }
    compose = yaml.safe_dump({"services": {"server": server}})
    file = on_compose(schedchaos, compose, [{"do": "hang"}, {"do": "gone"}], operations)
    ended = schedchaos.run(file, runtime="compose")
    assert [fault["effective"] for fault in ended.result["faults"]] == [False, True]
    assert "stranger" not in (schedchaos.stored_runs()[0] / "logs/server.log").read_text()


QUITTER = """
import os, time
print("again" if os.path.exists("/flag/ran") else "first", flush=True)
while not os.path.exists("/flag/quit"):
    time.sleep(0.05)
os.rename("/flag/quit", "/flag/ran")
raise SystemExit(1)
"""
QUIT_UNANSWERED = {"nodes": "agent", "exec": ["sh", "-c", "touch /flag/quit; sleep 100"]}


def with_an_agent_that_quits(schedchaos, operation, *then):
    both = PYTHON | {"volumes": [*PYTHON["volumes"], "./flag:/flag"]}
    services = {
        "server": both | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "agent": both | {"command": ["-c", QUITTER], "restart": "always"},
    }
    (schedchaos.folder / "flag").mkdir()
    file = on_compose(
        schedchaos,
        yaml.safe_dump({"services": services}),
        [{"do": "quit"}, *then, {"wait": {"log": "again", "nodes": "agent"}}],
        {"quit": operation},
        nodes={"server": {"ports": {"api": 8080}}, "agent": {"supervised": True}},
    )
    return schedchaos.run(file, runtime="compose")


def test_a_supervised_node_comes_back_after_an_exit_that_a_fault_explains(schedchaos):
    # In the agent itself, the command's answer would race with the container's end.
    from_outside = {"nodes": "server", "exec": ["touch", "/flag/quit"]}
    ended = with_an_agent_that_quits(schedchaos, from_outside)
    assert (ended.status, ended.doubts) == (0, "")
    assert ended.result["coverage"]["revivals"] == {"agent": 1}


def test_a_command_that_its_container_cuts_off_proves_nothing(schedchaos):
    ended = with_an_agent_that_quits(schedchaos, QUIT_UNANSWERED)
    assert (ended.status, ended.result["findings"]) == (3, [])
    assert "quit got no clear answer" in ended.doubts


def test_an_operation_that_stops_its_own_node_needs_no_answer(schedchaos):
    stopping = QUIT_UNANSWERED | {"stops": "agent"}
    ended = with_an_agent_that_quits(schedchaos, stopping, {"start": "agent"})
    assert (ended.status, ended.doubts) == (0, "")
    assert [fault["effective"] for fault in ended.result["faults"]] == [True]


def test_a_partition_with_no_other_side_cuts_off_the_database_too(schedchaos):
    services = {
        "server": PYTHON | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "database": PYTHON | {"command": ["/systems/echo.py", "0.0.0.0:8080", "nobody:1"]},
    }
    services["database"]["deploy"] = {"replicas": 2}
    reach = REACH.replace(
        '("server", "shop-server", "head", "api.shop", "10.213.77.2")', '["database"]'
    )
    operations = {
        f"reach-{answer}": {"exec": ["python3", "-S", "-c", reach, answer], "timeout": "20s"}
        for answer in ("yes", "no")
    }
    steps = [{"partition": "server"}, {"do": "reach-no"}, "heal", {"do": "reach-yes"}]
    file = on_compose(schedchaos, yaml.safe_dump({"services": services}), steps, operations)
    ended = schedchaos.run(file, runtime="compose")
    assert (ended.status, ended.doubts) == (0, "")
    assert "partition server from database-1, database-2" in ended.stderr
    assert schedchaos.leftovers("compose") == []


def test_a_server_that_ends_in_good_order_is_still_named(schedchaos):
    both = PYTHON | {"volumes": [*PYTHON["volumes"], "./flag:/flag"]}
    leave = ["-c", STORE.replace("raise SystemExit", "print")]
    services = {
        "server": both | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "store": both | {"command": leave, "environment": {"DB_PASSWORD": "x"}, "expose": [5432]},
    }
    (schedchaos.folder / "flag").mkdir()
    steps = [{"do": "doom"}, {"wait": {"log": "never logged"}}, {"partition": "server"}]
    doom = {"doom": {"exec": ["touch", "/flag/die"]}}
    file = on_compose(schedchaos, yaml.safe_dump({"services": services}), steps, doom)
    assert (
        "store, which is no node, exited with 0" in schedchaos.run(file, runtime="compose").doubts
    )


def with_a_doomed_store(schedchaos, after_the_crash, until, **store):
    """Runs an operation that makes the service `store` exit, and then waits for a condition."""
    both = PYTHON | {"volumes": [*PYTHON["volumes"], "./flag:/flag"]}
    program = f"import os, time\nif os.path.exists('/tmp/crashed'): {after_the_crash}"
    program += "\nwhile os.path.exists('/tmp/crashed') or not os.path.exists('/flag/die'):"
    program += "\n  time.sleep(0.05)\nopen('/tmp/crashed', 'w'); raise SystemExit(1)"
    services = {
        "server": both | {"command": ["/systems/toy.py", "0.0.0.0:8080"]},
        "store": both | {"command": ["-c", program], "restart": "always"} | store,
    }
    (schedchaos.folder / "flag").mkdir()
    script = f"touch /flag/die; until {until}; do sleep 0.05; done"
    doom = {"doom": {"exec": ["sh", "-c", script], "timeout": "30s"}}
    file = on_compose(schedchaos, yaml.safe_dump({"services": services}), [{"do": "doom"}], doom)
    return schedchaos.run(file, runtime="compose")


def test_a_service_that_exits_under_a_fault_and_comes_back_is_counted(schedchaos):
    ended = with_a_doomed_store(schedchaos, "open('/flag/back', 'w')", "[ -e /flag/back ]")
    assert (ended.status, ended.result["coverage"]["revivals"]) == (0, {"store": 1})
    assert "the service store exited with status 1" in ended.stderr
    assert "the service store is back" in ended.stderr


def test_a_service_that_has_used_up_its_restarts_ends_the_run(schedchaos):
    ended = with_a_doomed_store(schedchaos, "raise SystemExit(2)", "false", restart="on-failure:1")
    assert "the service store, which is no node, exited with 2" in ended.doubts


def test_a_service_is_back_only_once_all_its_replicas_are_healthy(schedchaos):
    one_is_slow = "\n  try: os.mkdir('/flag/first')\n  except OSError: time.sleep(3)"
    recovers = one_is_slow + "; open('/flag/back', 'w')\n  open('/tmp/well', 'w')"
    probe = "[ ! -e /tmp/crashed ] || [ -e /tmp/well ]"
    health = {"test": ["CMD-SHELL", probe], "interval": "200ms", "retries": 100}
    ended = with_a_doomed_store(
        schedchaos, recovers, "[ -e /flag/back ]", healthcheck=health, deploy={"replicas": 2}
    )
    stored = StoredRun(schedchaos.folder / ended.result["path"])
    times = {type(each): each.t for each in stored.events()}
    assert (ended.status, ended.result["coverage"]["revivals"]) == (0, {"store": 2})
    assert times[ServiceStarted] - times[FaultBegan] > 3
