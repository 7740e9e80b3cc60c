import pytest

from chaos.spec.load import load_scenario

COMPOSE = """
x-base: &base {image: shop}
services:
  controller: {<<: *base, ports: ["9000:7000", "127.0.0.1:80:8080/tcp", "53:53/udp"]}
  backup: {<<: *base, expose: [7000, 8080]}
  worker:
    <<: *base
    deploy: {replicas: 2}
    depends_on: {migrate: {condition: service_completed_successfully}}
  migrate: *base
  db: {image: "postgres:16"}
"""


@pytest.mark.parametrize("engine", [False, pytest.param(True, marks=pytest.mark.docker)])
def test_the_draft_is_valid_and_knows_nodes_from_other_services(schedchaos, engine):
    if not engine:
        schedchaos.env["DOCKER_HOST"] = f"unix://{schedchaos.folder}/no.sock"
    schedchaos.write("my café/docker-compose.yml", COMPOSE)
    assert schedchaos("init", "my café", "--output", "tests").status == 0
    scenario = load_scenario(schedchaos.folder / "tests/first-experiment.yaml")
    target = scenario.target
    assert (target.name, scenario.warnings) == ("my café", [])
    assert {name: node.groups for name, node in target.nodes.items()} == {
        "controller": ["controllers"],
        "backup": ["controllers"],
        "worker-1": ["workers"],
        "worker-2": ["workers"],
    }
    assert target.nodes["controller"].ports == {"api": 8080, "tcp7000": 7000}


def test_it_overwrites_nothing(schedchaos):
    schedchaos.write("compose.yaml", COMPOSE)
    schedchaos.write("first-experiment.yaml", "mine")
    ended = schedchaos("init")
    assert (ended.status, (schedchaos.folder / "target.yaml").exists()) == (2, False)
    assert (schedchaos.folder / "first-experiment.yaml").read_text() == "mine"
