"""`sweep` on a real queue, from the command to its page."""

import xml.etree.ElementTree as ET

import pytest
import yaml

from chaos.store.hunt import read_record
from tests.systems.small_queues import small_queue

LIFE = [
    "broker answers worker POST /claim",
    "worker sends broker POST /jobs/*/done",
    "broker answers worker POST /jobs/*/done (empty)",
]


def sweep(schedchaos, *more, runtime="local", **changes):
    target = small_queue(schedchaos, **changes)
    ended = schedchaos("sweep", target, "--runtime", runtime, "--junit", "sweep.xml", *more)
    (folder,) = schedchaos.folder.glob("results/*")
    return ended, read_record(folder), folder


def cases(schedchaos):
    suite = ET.parse(schedchaos.folder / "sweep.xml").find("testsuite[@name='small: points']")
    return {case.get("name"): [mark.tag for mark in case] for case in suite}


@pytest.mark.long
def test_on_a_correct_queue_it_tries_every_point_and_passes(schedchaos):
    ended, record, _ = sweep(schedchaos, "--jobs", 2)
    assert ended.status == 0
    assert [row.words for row in record.points] == LIFE
    outcomes = [outcome for row in record.points for outcome in row.outcomes.values()]
    assert [each.status for each in outcomes] == ["pass"] * 9
    assert record.points[1].outcomes["kill the client"].said == "a job finished twice"
    assert (record.at_rest, record.irregular) == (["worker sends broker POST /claim"], [])
    assert cases(schedchaos) == {f"plain: {words}": ["system-out"] for words in LIFE}
    assert not schedchaos.leftovers()


@pytest.mark.long
def test_it_finds_where_a_queue_loses_a_job_and_writes_the_experiment(schedchaos):
    ended, record, folder = sweep(schedchaos, "--jobs", 2, "--set", "mode=lossy")
    assert ended.status == 1
    statuses = [{each.status for each in row.outcomes.values()} for row in record.points]
    assert statuses == [{"fail"}, {"pass"}, {"pass"}]
    assert cases(schedchaos)[f"plain: {LIFE[0]}"] == ["failure"]
    assert [(cause.hits, cause.runs) for cause in record.causes] == [
        (1, 1)
    ] * 3  # One for each fault.
    assert schedchaos.run(record.causes[0].file).status == 1
    assert schedchaos.run(record.causes[0].file, "--set", "mode=safe").status == 0
    assert "The life of a job" in (folder / "hunt.html").read_text()


def test_one_that_runs_out_of_time_does_not_pass(schedchaos):
    ended, record, _ = sweep(schedchaos, "--duration", "12s")
    assert ended.status == 3
    assert "the time ran out" in record.why_no_search


@pytest.mark.long
def test_what_a_spare_node_sends_after_the_submit_is_tried(schedchaos):
    file = schedchaos.folder / small_queue(schedchaos)
    nodes = yaml.safe_load(file.read_text())["nodes"]
    nodes["worker"]["spare"] = True
    ended, record, _ = sweep(schedchaos, "--jobs", 2, nodes=nodes)
    assert (ended.status, [row.words for row in record.points]) == (0, LIFE)
    assert {*record.points[0].outcomes} == {"lose it", "kill the server"}
