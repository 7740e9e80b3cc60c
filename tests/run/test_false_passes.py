"""Ways in which a harness can pass without having looked. None may exit with 0."""

import pytest

from tests.systems.toys import JOBS, toy

BLINDED = {
    "error": "HTTP 500",
    "hang": "no answer within",
    "drip": "no answer within",
    "endless": "over the limit of 128 MiB",
    "huge": "over the limit of 128 MiB",
    "cut": "IncompleteRead",
}


def test_the_toy_passes_when_it_behaves(schedchaos):
    ended = schedchaos.run(toy(schedchaos, [{"do": "well"}, {"sleep": "1s"}]))
    assert (ended.status, ended.result["doubts"]) == (0, [])
    assert ended.result["checks"]["stuck-running"]["examined"] > 0


@pytest.mark.parametrize("mode", BLINDED)
def test_a_state_api_that_stops_answering_is_unresponsive(schedchaos, mode):
    jobs = JOBS | {"timeout": "20s" if mode == "endless" else "1s"}
    ended = schedchaos.run(toy(schedchaos, [{"do": mode}], jobs=jobs))
    assert (ended.status, ended.failed_checks) == (1, {"unresponsive"})
    assert BLINDED[mode] in ended.result["findings"][0]["summary"]


@pytest.mark.parametrize(
    ("mode", "doubt"),
    [
        ("renamed", "no value for the field 'state'"),
        pytest.param("moved", "`items: jobs` finds no list", marks=pytest.mark.long),
        pytest.param(
            "unmapped",
            "the raw job state 'ZOMBIE' is not in the target's `states`",
            marks=pytest.mark.long,
        ),
    ],
)
def test_an_answer_that_stops_fitting_the_mapping_is_a_doubt(schedchaos, mode, doubt):
    ended = schedchaos.run(toy(schedchaos, [{"do": mode}]))
    assert ended.status == 3
    assert doubt in ended.doubts


@pytest.mark.parametrize(
    ("mode", "doubt"),
    [
        ("refuse", "no job was accepted: HTTP 404"),
        ("error", "no answer for the jobs of server: HTTP 500"),
        ("renamed", "no value for the field 'state'"),
        ("dead", "server exited with status 1:\n  | toy: the licence server is gone"),
    ],
)
def test_a_cluster_that_never_works_says_why(schedchaos, mode, doubt):
    file = toy(schedchaos, [{"sleep": "1s"}], env={"MODE": mode}, target={"start_timeout": "6s"})
    ended = schedchaos.run(file)
    assert (ended.status, ended.result["ready_at"]) == (3, None)
    assert doubt in ended.doubts
    assert schedchaos.leftovers() == []


def test_a_workload_that_is_always_refused_is_a_doubt(schedchaos):
    steps = [{"do": "refuse"}, {"submit": 3}, {"do": "well"}]
    ended = schedchaos.run(toy(schedchaos, steps, workload={"rate": "0/s"}))
    assert (ended.status, ended.doubts) == (3, "the workload got no job accepted")


def test_a_wait_that_times_out_skips_the_remaining_steps(schedchaos):
    steps = [{"wait": {"log": "never", "timeout": "200ms"}}, {"restart": "server"}]
    ended = schedchaos.run(toy(schedchaos, steps))
    assert (ended.status, ended.result["faults"]) == (3, [])
    assert "timed out after 200ms" in ended.doubts


def test_a_fault_with_no_node_to_hit_is_a_doubt(schedchaos):
    steps = [{"pause": "server"}, {"pause": "server"}]
    ended = schedchaos.run(toy(schedchaos, steps))
    assert ended.status == 3
    assert "pause hit nothing" in ended.doubts


def test_a_partition_of_nodes_with_no_link_is_a_doubt(schedchaos):
    text = "{version: 1, target: reference, steps: [partition: {nodes: controller, from: backup}]}"
    ended = schedchaos.run(schedchaos.write("cut.yaml", text))
    assert ended.status == 3
    assert "partition hit nothing" in ended.doubts


def test_a_fault_command_that_fails_is_a_doubt(schedchaos):
    file = toy(schedchaos, [{"do": "well"}])
    target = schedchaos.folder / "target.yaml"
    target.write_text(target.read_text().replace("/mode/well", "/nowhere"))
    ended = schedchaos.run(file)
    assert (ended.status, ended.result["faults"][0]["effective"]) == (3, False)
    assert "well was refused: HTTP 404" in ended.doubts


def test_a_node_that_cannot_be_started_again_is_a_doubt(schedchaos):
    schedchaos.write("once", '#!/bin/sh\nrm "$0"\nexec "$@"\n')
    (schedchaos.folder / "once").chmod(0o755)
    command = ["./once", "${python}", "toy.py", "${port.api}"]
    nodes = {"server": {"ports": {"api": 8080}, "local": {"command": command}}}
    ended = schedchaos.run(toy(schedchaos, [{"restart": "server"}], target={"nodes": nodes}))
    assert ended.status == 3
    assert "could not be undone" in ended.doubts


def test_a_violation_that_clears_before_the_end_still_fails(schedchaos):
    ended = schedchaos.run(toy(schedchaos, [{"do": "stuck"}, {"sleep": "5s"}, {"do": "well"}]))
    assert ended.status == 1
    assert "stuck-running" in ended.failed_checks


def test_an_api_that_is_away_for_part_of_the_run_still_fails(schedchaos):
    ended = schedchaos.run(toy(schedchaos, [{"do": "error"}, {"sleep": "5s"}, {"do": "well"}]))
    assert (ended.status, ended.failed_checks) == (1, {"unresponsive"})


@pytest.mark.parametrize(
    "typo",
    [
        "steps: [partition: {nodes: schedular}]",
        "steps: [latency: {nodes: scheduler, dealy: 1s}]",
        "steps: [kill: leader]\nsteps: [settle]",
        "steps: [kill: leader]\nchecks: {stuck-runing: true}",
        "steps: [kill: leader]\nstuck-running: {grace: 1s}",
        "steps: [kill: leader]\nparams: {bgus: stale-resync}",
    ],
)
def test_a_typo_starts_nothing(schedchaos, typo):
    ended = schedchaos.run(schedchaos.write("typo.yaml", f"version: 1\ntarget: reference\n{typo}"))
    assert (ended.status, schedchaos.stored_runs()) == (2, [])
    assert "typo.yaml:" in ended.stderr


def test_a_variable_that_is_not_set_starts_nothing(schedchaos):
    ended = schedchaos.run(toy(schedchaos, ["settle"], env={"TOKEN": "${env.NO_SUCH_TOKEN}"}))
    assert (ended.status, schedchaos.stored_runs()) == (2, [])
    assert "NO_SUCH_TOKEN is not set" in ended.stderr


def test_a_ledger_that_no_job_writes_is_a_doubt(schedchaos):
    file = toy(schedchaos, [{"sleep": "1s"}], target={"ledger": True, "start_timeout": "6s"})
    ended = schedchaos.run(file)
    assert ended.status == 3
    assert "the ledger shows no run" in ended.doubts


def test_an_adapter_that_exits_as_it_is_imported_is_bad_input(schedchaos):
    call = {"adapter": schedchaos.write("shop.py", "raise SystemExit(0)")}
    ended = schedchaos.run(toy(schedchaos, ["settle"], jobs=call))
    assert ended.status == 2
    assert "shop.py cannot be imported: SystemExit" in ended.stderr


def test_a_rebuilt_cluster_is_not_ready_by_what_the_last_one_logged(schedchaos):
    once = '[ -e started ] || echo warmed up; touch started; exec "$@"'
    command = ["sh", "-c", once, "sh", "${python}", "toy.py", "${port.api}"]
    target = {
        "nodes": {"server": {"ports": {"api": 80}, "local": {"command": command}}},
        "ready": {"log": "warmed up", "timeout": "1s"},
    }
    soak = {"duration": "1s", "round": "1s", "every": "100ms", "faults": [{"do": "well"}]}
    ended = schedchaos.run(toy(schedchaos, [{"do": "error"}], target=target, soak=soak))
    assert "its condition for being ready was not met" in ended.doubts
