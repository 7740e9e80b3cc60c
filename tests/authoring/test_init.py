import pytest

from chaos.authoring.draft import write_drafts
from chaos.spec.load import load_scenario
from chaos.spec.problems import BadInput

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
        "db": [],
    }
    assert target.nodes["controller"].ports == {"api": 8080, "tcp7000": 7000}


def test_it_overwrites_nothing(schedchaos):
    schedchaos.write("compose.yaml", COMPOSE)
    schedchaos.write("first-experiment.yaml", "mine")
    ended = schedchaos("init")
    assert (ended.status, (schedchaos.folder / "target.yaml").exists()) == (2, False)
    assert (schedchaos.folder / "first-experiment.yaml").read_text() == "mine"


@pytest.fixture
def draft(tmp_path, monkeypatch):
    """Drafts from some services, in this process. Returns the target and what was said."""
    monkeypatch.delenv("COMPOSE_PROFILES", raising=False)

    def make(*layers, profiles=(), engine=False):
        if not engine:
            monkeypatch.setenv("PATH", "")
        files = [tmp_path / f"{number}.yaml" for number in range(len(layers))]
        for file, services in zip(files, layers, strict=True):
            file.write_text(f"services: {{{services}}}")
        said = write_drafts(files, profiles, tmp_path)
        scenario = load_scenario(tmp_path / "first-experiment.yaml")
        assert scenario.warnings == []
        return scenario.target, said

    return make


def test_the_draft_asks_for_the_promise_and_does_not_guess_it(draft, tmp_path):
    target, _ = draft("boss: {image: a}")
    assert target.delivery is None
    file = tmp_path / "target.yaml"
    file.write_text(file.read_text().replace("# delivery:", "delivery:"))
    assert load_scenario(tmp_path / "first-experiment.yaml").target.delivery == "at-least-once"


either_way = pytest.mark.parametrize(
    "engine", [False, pytest.param(True, marks=pytest.mark.docker)]
)
PROFILED = "boss: {image: a, profiles: [core]}, hand: {image: a, profiles: [extra]}"


@either_way
def test_later_files_add_to_earlier_ones(draft, engine):
    target, _ = draft(
        "master: {image: a, expose: [7000], restart: always}",
        "master: {expose: [8080], restart: 'no'}, hand: {image: a}",
        engine=engine,
    )
    assert (target.compose, set(target.nodes)) == (["0.yaml", "1.yaml"], {"master", "hand"})
    master = target.nodes["master"]
    assert (master.ports, master.supervised) == ({"api": 8080, "tcp7000": 7000}, False)


@either_way
def test_a_profile_is_written_down_and_those_that_are_off_are_named(draft, engine):
    target, said = draft(PROFILED, profiles=["core"], engine=engine)
    assert (target.profiles, list(target.nodes)) == (["core"], ["boss"])
    assert "profiles that are off: extra" in said


def test_profiles_from_the_shell_are_written_down(draft, monkeypatch):
    monkeypatch.setenv("COMPOSE_PROFILES", "core,extra")
    assert draft(PROFILED)[0].profiles == ["core", "extra"]


@pytest.mark.docker
def test_profiles_from_dot_env_are_written_down(draft, tmp_path):
    (tmp_path / ".env").write_text("COMPOSE_PROFILES=extra")
    assert draft(PROFILED, engine=True)[0].profiles == ["extra"]


@either_way
def test_the_only_profile_is_taken_if_nothing_runs_without_it(draft, engine):
    assert draft("boss: {image: a, profiles: [core]}", engine=engine)[0].profiles == ["core"]


@pytest.mark.parametrize(
    ("services", "profiles", "error"),
    [
        (PROFILED, [], "give --profile with any of core, extra"),
        (PROFILED, ["cor"], "did you mean 'core'"),
        ("boss: {image: a}", ["core"], "no service has `profiles`"),
        ("", [], "has no services"),
        ("boss: {image: a, scale: 0}", [], "has any replicas"),
    ],
)
def test_what_gives_no_nodes_is_refused(draft, services, profiles, error):
    with pytest.raises(BadInput, match=error):
        draft(services, profiles=profiles)


@pytest.mark.parametrize(
    ("settings", "supervised"),
    [
        ("restart: unless-stopped", True),
        ("restart: 'on-failure:3'", True),
        ("restart: no", False),
        ("deploy: {restart_policy: {delay: 1s}}", True),
        ("restart: always, deploy: {restart_policy: {condition: none}}", False),
    ],
)
def test_a_restart_policy_makes_a_node_supervised(draft, settings, supervised):
    assert draft(f"boss: {{{settings}}}")[0].nodes["boss"].supervised is supervised


def test_databases_are_nodes_and_what_only_watches_them_is_not(draft):
    target, _ = draft(
        "primary: {image: 'hub.example:5000/bitnami/postgresql:16'}, server: {image: 'a:redis'},"
        " jobs-db: {build: .}, stats: {image: x/postgres-exporter}, api-dashboard: {image: a},"
        " rider: {image: a, network_mode: 'service:server'}"
    )
    ports = {name: node.ports for name, node in target.nodes.items()}
    assert ports == {"primary": {"tcp5432": 5432}, "server": {}, "jobs-db": {}}
    assert target.observe.leader == "server"


@pytest.mark.parametrize(
    ("services", "leader", "can_tell"),
    [
        ("web: {image: grafana/grafana, ports: [3000]}, headnode: {}, node1: {}", "headnode", True),
        ("api: {expose: [80]}, controller: {}", "controller", True),
        ("backup: {}, alpha: {}, beta: {expose: [80]}", "beta", False),
        ("worker: {}, store: {image: mysql}", "store", False),
    ],
)
def test_it_guesses_the_leader_or_says_that_it_cannot(draft, services, leader, can_tell):
    target, said = draft(services)
    assert (target.observe.leader, "cannot tell which node" not in said) == (leader, can_tell)


@pytest.mark.parametrize(
    ("settings", "api", "note"),
    [
        ("ports: ['8022:22']", None, "cannot tell how to ask master"),
        ("expose: [22, 7000-7001]", 7000, "cannot tell whether port 7000 of master"),
        ("expose: [80], healthcheck: {test: 'curl http://localhost:81/'}", 81, ""),
        ("expose: [80], healthcheck: {test: 'curl http://other:81/'}", 80, ""),
    ],
)
def test_it_guesses_the_api_or_says_that_it_cannot(draft, settings, api, note):
    target, said = draft(f"master: {{{settings}}}")
    assert target.nodes["master"].ports.get("api") == api
    assert bool(target.operations["submit"].exec) == (api is None)
    assert note in said if note else "cannot tell" not in said


QUEUE = (
    "redis: {image: 'redis:7'}, web: {image: a, command: 'gunicorn --workers 4', expose: [8000]},"
    "beat: {image: a}, jobs: {image: a, command: [celery, worker], scale: 2, restart: always}"
)


def test_a_broker_and_workers_are_a_queue_with_a_ledger_and_no_leader(draft):
    target, said = draft(QUEUE)
    assert (target.ledger, target.lists_jobs, target.is_leaderless) == (True, False, True)
    assert (target.members("workers"), target.spares("all")) == (["jobs-1", "jobs-2"], {"web"})
    assert (target.operations["submit"].nodes, target.delivery) == ("web", None)
    assert "say in `delivery` what it promises" in said


def test_a_queue_with_no_other_node_is_given_jobs_through_a_worker(draft):
    target, _ = draft("rabbitmq: {image: rabbitmq}, workers: {image: a}")
    assert (target.operations["submit"].nodes, target.spares("all")) == ("all-workers", set())


def test_a_scheduler_that_hands_its_jobs_to_a_queue_is_no_queue(draft):
    assert draft(f"{QUEUE}, scheduler: {{image: a}}, api-server: {{image: a}}")[0].lists_jobs
