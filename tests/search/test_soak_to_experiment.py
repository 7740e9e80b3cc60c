"""A soak finds a bug, and shrinking hands back a small experiment, on a running system."""

import signal

import pytest
import yaml

from chaos.cli.shrinking import shrink_run
from chaos.search.bench import Bench
from chaos.search.shrink import EVERY_TIME
from tests.command import read_until
from tests.systems.toys import toy

SOAK = {
    "duration": "10m",
    "round": "1s",
    "every": "100ms",
    "faults": [{"pause": {"nodes": "any", "for": "100ms"}}, {"do": "well"}],
}


def test_a_soak_goes_on_in_a_new_cluster_after_a_finding_that_stays(schedchaos):
    soak = SOAK | {"duration": "10s", "faults": [{"do": "error"}]}
    ended = schedchaos.run(toy(schedchaos, [], soak=soak))
    ((finding,), coverage) = ended.result["findings"], ended.result["coverage"]
    assert (ended.status, finding["check"]) == (1, "unresponsive")
    assert finding["count"] == coverage["rounds"] == coverage["rebuilds"] + 1 >= 2
    assert schedchaos("check", ended.result["path"], "--json").result == ended.result
    assert schedchaos.leftovers() == []


def found_by_a_soak(schedchaos):
    soak = SOAK | {"faults": [*SOAK["faults"], {"do": "stuck", "weight": 0.5}]}
    checks = {"stuck-running": {"grace": "500ms"}, "state-regression": False}
    file = toy(schedchaos, [], soak=soak, checks=checks)
    return schedchaos.run(file, "--seed", 1, "--fail-fast").result["path"]


@pytest.mark.long
def test_the_shrunk_experiment_is_ordinary_and_shows_the_same_finding(schedchaos):
    ended = schedchaos("shrink", found_by_a_soak(schedchaos), "--jobs", 3, "--output", "small.yaml")
    text = (schedchaos.folder / "small.yaml").read_text()
    assert (ended.status, yaml.safe_load(text)["steps"]) == (0, [{"do": "stuck"}])
    assert text.startswith("# Hit rate and 95% interval (local): 12/12, 100%, 76-100%")
    assert "out of time" not in text
    assert schedchaos.run("small.yaml").failed_checks == {"stuck-running"}
    assert schedchaos.leftovers() == []


@pytest.mark.long
def test_a_shrink_that_runs_out_of_time_says_so_in_its_file(schedchaos, monkeypatch):
    run, file = schedchaos.folder / found_by_a_soak(schedchaos), schedchaos.folder / "small.yaml"
    # There is time to show the finding and to measure, and none to make it smaller.
    monkeypatch.setattr(Bench, "is_past", lambda _, share: share == EVERY_TIME.deadline)
    assert shrink_run(run, file, 600, None, 3, None, None, None) == 0
    remark = file.read_text().splitlines()[1]
    assert remark.startswith("# Shrinking ran out of time before it was done with ")
    assert "thinning the workload" in remark


def test_an_interrupted_shrink_leaves_the_best_so_far(schedchaos):
    process = schedchaos.start("shrink", found_by_a_soak(schedchaos), "--jobs", 3)
    read_until(process.stdout, "saved")
    process.send_signal(signal.SIGINT)
    assert schedchaos.finish(process).status == 130
    text = (schedchaos.folder / "toy-shrunk.yaml").read_text()
    assert "was not measured.\n# Shrinking did not get to its end" in text
    assert schedchaos("validate", "toy-shrunk.yaml").status == 0
    assert schedchaos.leftovers() == []
