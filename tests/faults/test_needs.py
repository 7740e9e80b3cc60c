"""What faults ask of a runtime, and what each runtime answers. Nothing is started."""

from types import SimpleNamespace

import pytest

from chaos.cluster.choose import make_cluster
from chaos.cluster.compose import runtime as compose
from chaos.faults.registry import ACTIONS, needs_of
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.problems import BadInput
from tests.fake.runs import TARGET, scenario

DROP = {"partition": "all"}
RESET = {"partition": {"nodes": "all", "mode": "reset"}}
LATENCY = {"latency": {"nodes": "all", "delay": 1}}
BANDWIDTH = {"bandwidth": {"nodes": "all", "rate": "4KB/s"}}
THROTTLE = {"throttle": {"nodes": "all", "cpus": 0.5}}
DISK = {"disk-full": {"nodes": "all", "path": "/data"}}
OTHER_DISK = {"disk-full": {"nodes": "all", "path": "/other"}}
NODES = {name: node | {"local": {"command": ["true"]}} for name, node in TARGET["nodes"].items()}


def needs(*steps, **target):
    return needs_of(build(list[s.Step], list(steps)), scenario(target).target)


def cluster(runtime, *steps):
    return make_cluster(runtime, scenario({"nodes": NODES, "compose": "c.yaml"}), needs(*steps))


@pytest.fixture
def no_engine(monkeypatch):
    engine = SimpleNamespace(version="", is_podman=False, compose_version="", environment=dict)
    engine.architecture = "arm64"
    services = {name: {"networks": {"default": None}} for name in NODES}
    model = {"services": services, "networks": {"default": {}}}
    monkeypatch.setattr(compose, "Engine", lambda: engine)
    monkeypatch.setattr("chaos.cluster.compose.prepared.resolve", lambda *arguments: model)


def test_every_fault_has_an_action():
    models = [each for each in vars(s).values() if isinstance(each, type)]
    assert set(ACTIONS) == {m for m in models if issubclass(m, s.Fault) and "KIND" in vars(m)}


@pytest.mark.parametrize(
    ("step", "proxy", "shaping"),
    [(DROP, False, False), (RESET, True, False), (LATENCY, True, True), (BANDWIDTH, True, True)],
)
def test_links_get_a_proxy_only_where_a_fault_needs_one(step, proxy, shaping):
    found = needs("heal", step)
    assert (found.proxy, [need.shaping for need in found.each]) == (proxy, [shaping])


def test_a_target_can_ask_for_the_proxy():
    assert needs(proxy="always").proxy


def test_a_runtime_refuses_each_fault_whose_part_it_lacks():
    with pytest.raises(BadInput) as refused:
        cluster("local", THROTTLE, LATENCY, DISK, {"kill": "all"}, {"pause": "all"})
    assert [problem.message for problem in refused.value.problems] == [
        "the local runtime cannot make throttle",
        "the local runtime cannot make disk-full",
    ]


@pytest.mark.parametrize(
    ("runtime", "said"),
    [
        ("local", "has no `local` command"),
        ("compose", "has no `compose`"),
        ("x", "unknown runtime"),
    ],
)
def test_a_target_is_refused_where_it_cannot_run(runtime, said):
    with pytest.raises(BadInput, match=said):
        make_cluster(runtime, scenario(), needs())


@pytest.mark.usefixtures("no_engine")
@pytest.mark.parametrize(
    ("runtime", "announced", "step", "prepared"),
    [
        ("local", [], LATENCY, True),
        ("compose", [], DROP, True),
        ("compose", [], THROTTLE, True),
        ("compose", [DROP], RESET, False),
        ("compose", [LATENCY], BANDWIDTH, True),
        ("compose", [DISK], DISK, True),
        ("compose", [DISK], OTHER_DISK, False),
    ],
)
def test_some_faults_must_be_announced(runtime, announced, step, prepared):
    made, (need,) = cluster(runtime, *announced), needs(step).each
    assert (made.refusal(need), made.is_prepared_for(need)) == ("", prepared)


def test_locally_a_clock_needs_a_compiler(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(BadInput, match="cannot make clock: it needs a C compiler"):
        cluster("local", {"clock": {"nodes": "all", "offset": "+1m"}})
