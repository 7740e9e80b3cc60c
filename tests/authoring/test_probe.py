import re

import pytest

from tests.command import read_until
from tests.systems.toys import JOBS, SUBMIT, toy

SOON = {"start_timeout": "2s"}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"items": "tasks"}, "`items: tasks` finds no list"),
        ({"states": {"RUN": "running"}}, "the raw job state 'DONE' is not in"),
        ({"fields": {"name": "title"}}, "has a value for the field 'name'"),
    ],
)
def test_probe_names_what_is_wrong_beside_the_raw_answer(schedchaos, change, problem):
    toy(schedchaos, ["settle"], jobs=JOBS | change, target={"operations": {"submit": SUBMIT}})
    ended = schedchaos("probe", "target.yaml")
    assert ended.status == 3
    assert '{"jobs": [{"id": 1, "name": "chaos-1", "state": "RUN"}]}' in ended.stdout
    assert problem in ended.stdout.rpartition("\n\n")[2]
    assert (schedchaos.leftovers(), schedchaos.stored_runs()) == ([], [])


def test_probe_finds_what_would_keep_a_run_from_being_ready(schedchaos):
    target = {
        "operations": {"submit": SUBMIT},
        "ready": {"log": "warmed up", "timeout": "10ms"},
        "ledger": True,
    }
    toy(schedchaos, ["settle"], target=target)
    ended = schedchaos("probe", "target.yaml")
    assert ended.status == 3
    assert "the condition under `ready` was not met" in ended.stdout
    assert "the ledger shows no run of it" in ended.stdout


def test_keep_leaves_the_folders_of_local_nodes(schedchaos):
    toy(schedchaos, ["settle"], env={"MODE": "refuse"}, target={"start_timeout": "10ms"})
    ended = schedchaos("probe", "target.yaml", "--keep", "--runtime", "local")
    (kept,) = schedchaos.scratch.glob("probe-*/*/state")
    assert f"kept in {kept}" in ended.stdout
    assert schedchaos.leftovers() == []


def test_a_runtime_that_cannot_work_is_a_problem_and_no_traceback(schedchaos):
    schedchaos.env["PATH"] = ""
    ended = schedchaos("probe", "reference", "--runtime", "compose")
    assert (ended.status, ended.stderr) == (3, "")
    assert "cannot work: the docker command is not installed" in ended.stdout
    assert list(schedchaos.scratch.glob("probe-*")) == []


def test_probe_and_run_say_what_a_slow_start_waits_for(schedchaos):
    mute = {"command": ["${python}", "-S", "-c", "import signal; signal.pause()"]}
    file = toy(
        schedchaos,
        ["settle"],
        target={"nodes": {"server": {"ports": {"api": 8080}, "local": mute}}},
    )
    for process in [schedchaos.start("probe", "target.yaml"), schedchaos.start("run", file)]:
        read_until(process.stdout, "waiting, as no answer for the jobs of server")


@pytest.mark.docker
def test_a_build_shows_progress_and_its_error_comes_first(schedchaos):
    schedchaos.write("Dockerfile", "ARG BASE\nFROM $BASE\nRUN sleep 5; exit 7\n")
    base = "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
    build = f"{{context: ., network: host, args: {{BASE: '{base}'}}}}"
    schedchaos.write("compose.yaml", f"services: {{server: {{build: {build}}}}}")
    toy(schedchaos, ["settle"], target={"compose": "compose.yaml"})
    ended = schedchaos("probe", "target.yaml", "--runtime", "compose")
    assert ended.status == 3
    assert "building the image of server" in ended.stdout
    assert "exit 7" in ended.stdout.partition("problem: ")[2].splitlines()[0]


def test_probe_shows_the_status_and_last_lines_of_a_node_that_keeps_dying(schedchaos):
    dying = {"supervised": True, "local": {"command": ["sh", "-c", "echo ImportError; exit 7"]}}
    server = {"ports": {"api": 80}, "local": {"command": ["${python}", "toy.py", "${port.api}"]}}
    target = {"nodes": {"server": server, "worker": dying}, "operations": {"submit": SUBMIT}}
    toy(schedchaos, ["settle"], jobs=JOBS | {"nodes": "server"}, target=target | SOON)
    ended = schedchaos("probe", "target.yaml")
    assert ended.status == 3
    assert re.search(
        r"worker exited \d+ times, the last with status 7:\n.*ImportError", ended.stdout
    )


def test_probe_notices_a_list_that_omits_running_jobs(schedchaos):
    jobs = JOBS | {"items": "jobs[?state == 'DONE']"}
    # While probe shows this slow read, the job ends and is set aside.
    observe = {"jobs": jobs, "metrics": {"exec": ["sh", "-c", "sleep 1; echo up 1"]}}
    toy(schedchaos, ["settle"], target={"operations": {"submit": SUBMIT}, "observe": observe})
    assert "the list omits jobs that are running" in schedchaos("probe", "target.yaml").stdout


@pytest.mark.long
def test_probe_notices_a_list_that_omits_waiting_jobs(schedchaos):
    jobs = JOBS | {"items": "jobs[:4]"}
    toy(schedchaos, ["settle"], jobs=jobs, target={"operations": {"submit": SUBMIT}})
    assert "the list omits 21 jobs that wait" in schedchaos("probe", "target.yaml").stdout
