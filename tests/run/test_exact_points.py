"""Waits that hold a message or a sync, on a real queue."""

import json
import signal

import pytest

from tests.cluster.pair import RUNTIMES
from tests.command import eventually, read_until
from tests.systems.small_queues import SUBMIT_FROM_THE_WORKER, small_queue

CLAIMED = {"reply": "POST /claim", "nodes": "worker", "to": "broker", "timeout": "20s"}
KILL = {"kill": {"nodes": "held", "for": "200ms"}}


def faults_of(ended):
    return [(each["kind"], each["effective"]) for each in ended.result["faults"]]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_lost_answer_loses_the_job_of_a_queue_that_forgets_it(schedchaos, runtime):
    file = small_queue(schedchaos, ["submit", {"wait": CLAIMED}, "disconnect"])
    ended = schedchaos.run(file, "--set", "mode=lossy", runtime=runtime)
    assert (ended.status, ended.failed_checks) == (1, {"progress"})
    assert faults_of(ended) == [("hold", True), ("disconnect", True)]
    assert ended.result["faults"][0]["step"] == {"hold": {"reply": "POST /claim"}}
    assert not schedchaos.leftovers(runtime)


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize(("side", "twice"), [("request", 1), ("reply", 0)])
def test_a_killed_sender_s_request_never_arrives(schedchaos, runtime, side, twice):
    wait = {side: "POST /jobs/*/done", "as": "held"}
    ended = schedchaos.run(
        small_queue(schedchaos, ["submit", {"wait": wait}, KILL]), runtime=runtime
    )
    assert ended.status == 0
    assert ended.result["deliveries"]["finished_twice"] == twice


def test_nth_counts_the_answers_that_have_something_in_them(schedchaos):
    steps = [{"submit": 3}, {"wait": CLAIMED | {"nth": 2, "as": "held"}}, KILL]
    ended = schedchaos.run(small_queue(schedchaos, steps), "--set", "mode=lossy")
    (finding,) = ended.result["findings"]
    assert (finding["count"], ended.result["deliveries"]["never_finished"]) == (1, 1)
    # The first job of all showed the cluster to be ready.
    assert finding["evidence"]["job"]["key"] == "chaos-3"


def test_before_a_sleep_the_message_is_only_late(schedchaos):
    file = small_queue(schedchaos, ["submit", {"wait": CLAIMED}, {"sleep": "1s"}])
    ended = schedchaos.run(file, "--set", "mode=lossy")
    (hold,) = ended.result["faults"]
    assert ended.status == 0
    assert hold["until"] - hold["at"] >= 0.9


def test_a_message_stays_held_while_its_link_is_cut(schedchaos):
    cut = {"partition": {"nodes": "worker", "for": "1s", "optional": True}}
    ended = schedchaos.run(small_queue(schedchaos, ["submit", {"wait": CLAIMED}, cut]))
    hold, partition = ended.result["faults"]
    assert ended.status == 0
    assert hold["until"] >= partition["at"] + 0.9


def test_the_submit_s_own_message_can_be_held(schedchaos):
    wait = {"reply": r"^POST /jobs \(empty\)$", "as": "held"}
    steps = ["submit", {"wait": wait}, {"kill": {"nodes": "held.peer", "for": "200ms"}}]
    ended = schedchaos.run(small_queue(schedchaos, steps, operations=SUBMIT_FROM_THE_WORKER))
    hold, kill = ended.result["faults"]
    assert (ended.status, kill["nodes"]) == (0, ["broker"])
    assert kill["at"] - hold["at"] < 4  # The submit's client gives up after 5 s.


def test_a_message_that_never_comes_is_a_doubt_that_names_those_that_did(schedchaos):
    steps = ["submit", {"wait": {"request": "BRPOP", "timeout": "2s"}}, "disconnect"]
    ended = schedchaos.run(small_queue(schedchaos, steps))
    assert (ended.status, ended.result["faults"]) == (3, [])
    assert "POST /claim; POST /jobs/*/done" in ended.doubts


def test_after_ctrl_c_nothing_is_left_held_or_running(schedchaos):
    file = small_queue(schedchaos, ["submit", {"wait": CLAIMED}, {"sleep": "10m"}])
    process = schedchaos.start("run", file, "--runtime", "local")
    read_until(process.stdout, "sleep: 10m")
    process.send_signal(signal.SIGINT)
    assert schedchaos.finish(process).status == 130
    result = json.loads((schedchaos.stored_runs()[0] / "result.json").read_text())
    assert result["faults"][0]["until"]
    eventually(lambda: not schedchaos.leftovers())


def test_replay_and_shrink_keep_the_point(schedchaos):
    steps = [{"sleep": "100ms"}, "submit", {"wait": CLAIMED}, "disconnect"]
    assert schedchaos.run(small_queue(schedchaos, steps), "--set", "mode=lossy").status == 1
    (run,) = schedchaos.stored_runs()
    assert schedchaos("replay", run).status == 1
    assert schedchaos("check", run).status == 1
    assert (
        schedchaos("shrink", run, "--budget", "60s", "--jobs", 2, "--output", "s.yaml").status == 0
    )
    text = (schedchaos.folder / "s.yaml").read_text()
    assert "reply: POST /claim" in text
    assert "disconnect" in text


FIXTURE = """
def test_it(chaos_cluster):
    cluster = chaos_cluster("target.yaml", params={"mode": "lossy"}, faults=%r)
    cluster.steps("submit", {"wait": {"reply": "POST /claim"}})
    assert cluster.disconnect() == ["worker"]
"""


@pytest.mark.parametrize(
    ("announced", "said"),
    [(["disconnect"], "a job stays pending"), ([], "announce it with faults=['disconnect']")],
)
def test_the_fixture_holds_a_message_from_one_call_to_the_next(schedchaos, announced, said):
    small_queue(schedchaos)
    file = schedchaos.write("test_it.py", FIXTURE % announced)
    ended = schedchaos.finish(schedchaos.start(file, "--schedchaos-runtime=local", module="pytest"))
    assert ended.status == 1
    assert said in ended.stdout


@pytest.mark.docker
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_node_that_is_killed_at_a_sync_has_not_yet_renamed_its_file(schedchaos, when):
    wait = {"sync": when, "nodes": "broker", "file": "jobs.new", "nth": 2, "as": "held"}
    ended = schedchaos.run(
        small_queue(schedchaos, ["submit", {"wait": wait}, KILL]), runtime="compose"
    )
    assert (ended.status, faults_of(ended)) == (0, [("hold", True), ("kill", True)])
    assert ended.result["faults"][0]["step"] == {"hold": {"sync": "jobs.new"}}
    logs = "".join(x.read_text() for x in schedchaos.stored_runs()[0].glob("logs/worker*"))
    assert "/done failed" in logs


@pytest.mark.docker
def test_a_node_that_was_held_at_a_sync_goes_on(schedchaos):
    steps = ["submit", {"wait": {"sync": "after", "nodes": "broker"}}, {"sleep": "1s"}]
    ended = schedchaos.run(small_queue(schedchaos, steps), runtime="compose")
    assert (ended.status, faults_of(ended)) == (0, [("hold", True)])


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (["submit", "disconnect"], "disconnect must come straight after a wait"),
        ([{"wait": {"sync": "after"}}, "disconnect"], "disconnect must come straight after a wait"),
        ([{"wait": CLAIMED}, {"disconnect": "worker"}], "disconnect takes no nodes"),
        ([{"assert": {"request": "x"}}], "an assert holds nothing"),
        ([{"wait": {"request": "x", "reply": "y"}}], "'reply' does not go with 'request'"),
        ([{"wait": {"request": "x", "to": "brokr"}}], "broker"),
        ([{"wait": CLAIMED}, {"parallel": [[{"kill": "worker"}]]}], "give a fault or a sleep"),
        ([{"wait": {"sync": "after"}}], "the local runtime cannot make a wait for a sync"),
    ],
)
def test_steps_that_could_not_be_exact_are_refused(schedchaos, steps, said):
    ended = schedchaos.run(small_queue(schedchaos, steps))
    assert ended.status == 2
    assert said in ended.stderr
