"""What Compose is handed, judged by `docker compose config`. Nothing is started."""

import json
import os
from contextlib import closing

import pytest

from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.project import GATEWAY, Project
from chaos.cluster.compose.source import resolve
from chaos.faults.registry import needs_of
from chaos.spec import bundled
from chaos.spec.load import bare_scenario
from chaos.spec.problems import BadInput
from chaos.spec.steps import Partition

pytestmark = pytest.mark.docker
ENV = {name: value for name, value in os.environ.items() if not name.startswith("SCHEDCHAOS_")}
OFFLINE = {"SCHEDCHAOS_BOOKWORM_IMAGE": "own:12", "SCHEDCHAOS_TRIXIE_IMAGE": "own:13"}
DEVICE = [{"path": "/dev/sda", "rate": "12mb"}]


@pytest.fixture(scope="module")
def engine():
    with closing(Engine()) as engine:
        yield engine


def rewritten(engine, name, env=ENV, extra=(), steps=()):
    scenario = bare_scenario(name, "model", {})
    files = [*(scenario.folder / file for file in scenario.target.compose), *extra]
    model = resolve(engine, files, [], env)
    return model, Project(model, scenario.target, needs_of(steps, scenario.target), env)


def write(folder, name, model):
    (folder / name).write_text(json.dumps(model))
    return folder / name


@pytest.mark.parametrize(
    "options",
    [
        {"ulimits": {"core": 0, "nofile": {"soft": 0, "hard": 9}, "memlock": -1}},
        {"build": {"ulimits": {"core": 0}, "ssh": ["default"]}},
        {"blkio_config": {"device_read_bps": DEVICE, "device_write_bps": DEVICE}},
        {"blkio_config": {"weight": 30, "weight_device": [{"path": "/dev/sda", "weight": 40}]}},
        {"blkio_config": {"device_read_iops": [{"path": "/dev/sda", "rate": 30}]}},
        {"mem_limit": "1g", "memswap_limit": -1},
    ],
)
def test_compose_reads_back_what_the_user_wrote(engine, tmp_path, options):
    extra = write(tmp_path, "extra.json", {"services": {"scheduler": options}})
    model, project = rewritten(engine, "reference", extra=[extra])
    again = resolve(engine, [write(tmp_path, "run.json", project.stamped("run", {}))], [], ENV)
    for key in options:
        assert again["services"]["scheduler"][key] == model["services"]["scheduler"][key]


def test_an_ssh_key_with_a_path_is_refused_by_name(engine, tmp_path):
    service = {"build": {"context": ".", "ssh": [f"key={tmp_path}/key"]}}
    file = write(tmp_path, "compose.json", {"services": {"server": service}})
    with pytest.raises(BadInput, match=r"`build\.ssh`"):
        resolve(engine, [file], [], ENV)


@pytest.mark.parametrize("name", bundled.targets())
@pytest.mark.parametrize(
    ("env", "network"),
    [
        ({}, None),
        (OFFLINE, "host"),
        (OFFLINE | {"SCHEDCHAOS_BUILD_NETWORK": "default"}, "default"),
        ({"SCHEDCHAOS_BUILD_NETWORK": "host"}, "host"),
    ],
)
def test_builds_use_the_hosts_network_only_where_it_is_needed(engine, name, env, network):
    services = rewritten(engine, name, ENV | env)[1].services
    builds = [service["build"] for service in services.values() if "build" in service]
    assert services[GATEWAY]["build"] in builds
    assert {build.get("network") for build in builds} == {network}


def test_htcondor_does_not_inherit_the_hosts_limit_on_files(engine):
    for service in rewritten(engine, "htcondor")[0]["services"].values():
        assert service["ulimits"] == {"nofile": 4096}


def test_nomad_reaches_its_peers_without_a_proxy(engine):
    for service in rewritten(engine, "nomad")[0]["services"].values():
        assert service["environment"]["NO_PROXY"] == "*"


def test_nothing_is_published(engine):
    assert not any("ports" in each for each in rewritten(engine, "reference")[1].services.values())


def test_an_engine_may_not_add_ipv6_to_links_that_will_be_cut(engine, tmp_path):
    project = rewritten(engine, "reference", steps=[Partition(nodes="scheduler")])[1]
    again = resolve(engine, [write(tmp_path, "run.json", project.stamped("run", {}))], [], ENV)
    assert {network["enable_ipv6"] for network in again["networks"].values()} == {False}


def test_for_podman_a_node_repeats_its_sidecars_hostname(engine):
    project = rewritten(engine, "reference")[1]
    assert "hostname" not in project.services["backup"]
    project.repeat_hostnames()
    assert project.services["backup"]["hostname"] == "backup"
