"""How a hunt chooses its speed, and what it makes of a finding that needs speed."""

import pytest

from chaos.hunt import hunt as hunt_module
from chaos.hunt import log, tuning
from chaos.report.wording import hunt_words
from chaos.report.wording.hunt_results import whole_result
from chaos.store.stored import StoredRun
from tests.fake.runs import TARGET
from tests.hunt.fake_hunts import hunt

pytestmark = pytest.mark.long
PATIENT = {"checks": TARGET["checks"] | {"unresponsive": {"grace": 40}, "progress": {"grace": 40}}}
ON_THE_LEADER = [{"kill": {"nodes": "leader", "for": "2s..5s"}}]
BUSY = {"faults": ON_THE_LEADER, "workload": {"rate": "1/s", "runtime": "3s"}}


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(hunt_module, "_LOOK_EVERY", 1)
    monkeypatch.setattr(log, "_SAVE_EVERY", 600)
    monkeypatch.setattr(tuning, "SINGLE_JOB_SHARE_WITH_ELECTIONS", 0)
    monkeypatch.setattr(tuning, "STRAIN_WINDOW", 5)


def test_a_system_with_long_timers_gets_faster_while_the_machine_keeps_up(tmp_path):
    record = hunt(tmp_path, minutes=1, jobs=1, speed=None, target=PATIENT).record
    assert (record.speeds, record.exit) == ([5, 10], 0)


def test_strain_lowers_the_speed_which_is_tried_again_ever_more_seldom(tmp_path):
    found = hunt(tmp_path, minutes=5, jobs=1, speed=None, target=PATIENT, bears=3)
    assert found.record.speeds[:5] == [5, 3, 5, 3, 5]
    assert found.record.why_slower.startswith("the machine did not keep up")
    _, down, up, down_again, up_again, *_ = (x for x, y in found.said if y.startswith("speed "))
    assert up_again - down_again > 2 * (up - down)


def test_a_cluster_that_cannot_be_fast_is_hunted_in_true_time(tmp_path):
    record = hunt(tmp_path, ["true-time"], minutes=2, speed=None, target=PATIENT).record
    assert (record.speeds, record.exit) == ([5, 1], 0)
    assert "on w1, agent is a static binary" in record.why_slower


@pytest.mark.parametrize(("speed", "speeds", "status"), [(None, [5, 1], 0), (5, [5], 3)])
def test_a_process_that_is_refused_in_a_round_ends_the_speed(tmp_path, speed, speeds, status):
    how = {"speed": speed, "target": PATIENT, "faults": ON_THE_LEADER}
    record = hunt(tmp_path, ["late-true-time"], minutes=2, **how).record
    assert (record.speeds, record.exit) == (speeds, status)


def test_a_speed_that_was_asked_for_is_not_given_up_in_silence(tmp_path):
    record = hunt(tmp_path, ["true-time"], minutes=2, speed=5).record
    assert (record.speeds, record.exit) == ([5], 3)
    assert "on w1, agent is a static binary" in record.why_no_search


def test_a_bug_is_found_fast_and_proven_once_in_true_time(tmp_path):
    found = hunt(tmp_path, ["failover-fails"], minutes=2, speed=2, **BUSY)
    (cause,) = found.record.causes
    assert (found.record.exit, cause.speed) == (1, 1)
    assert sum(run.speed == 1 for run in found.runs) == 1


def test_what_shows_only_at_speed_is_a_doubt(tmp_path):
    found = hunt(tmp_path, at_speed=["failover-fails"], minutes=3, speed=2, **BUSY)
    assert found.record.exit == 3
    assert "has shown only at speed 2" in found.record.why_no_search
    assert hunt_words.found(found.record).endswith("seen only at speed")
    assert "# It has shown only at speed 2." in found.files[0].read_text()
    runs = [StoredRun(each.parent).result() for each in found.folder.glob("*/result.json")]
    assert any(run.findings for run in runs)
    assert whole_result(found.record, runs).findings == []
