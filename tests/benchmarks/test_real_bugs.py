import re
from collections import Counter

import pytest
from msgspec.structs import replace

from benchmarks.real_bugs import manifest, servers, table
from benchmarks.real_bugs.trial import Outcome
from chaos.checks.judging.registry import BUILT_IN
from chaos.spec.load import experiments_under, load_scenario
from chaos.spec.steps import Assert

SYSTEMS, BUGS = manifest.systems(), manifest.bugs()
BUG = replace(BUGS[0][1], symptom="delivery on *", group="fresh", first_sight="missed")
SHOWN = Outcome("fail", ["leak on workers: grew", "delivery on workers: lost"], [])
PASSED = Outcome("pass", [], [])


@pytest.mark.parametrize(("system", "bug"), BUGS, ids=[bug.name for _, bug in BUGS])
def test_an_experiment_is_plain_and_loads_on_both_releases(system, bug):
    for release in (bug.buggy, bug.fixed):
        settings = {"release": release, "installs": "anywhere"}
        scenario = load_scenario(system.folder / bug.experiment, settings)
        assert scenario.warnings == []
        assert scenario.experiment.params["release"] == release
        for package in system.manifest.install.packages_of(release):
            assert re.fullmatch(r"\S+(==|@v)\d\S*", package), "it is not pinned"
    experiment, target = scenario.experiment, scenario.target
    assert not any(isinstance(step, Assert) for step in experiment.every_step())
    assert not any(map(experiment.where.has, ("checks", "delivery", "expect", "waivers")))
    assert not target.waivers
    assert "rules" not in target.checks
    assert target.delivery


@pytest.mark.parametrize("system", SYSTEMS, ids=[system.name for system in SYSTEMS])
def test_every_experiment_is_of_a_bug(system):
    listed = {system.folder / bug.experiment for bug in system.manifest.bugs}
    assert set(experiments_under(system.folder)) == listed


def test_every_bug_has_a_name_of_its_own_and_there_are_eight_first_ones():
    assert max(Counter(bug.name for _, bug in BUGS).values()) == 1
    assert len(manifest.bugs("first")) == 8


def test_a_symptom_names_one_check():
    named = {bug.symptom.partition(" on ")[0] for _, bug in BUGS}
    assert named <= BUILT_IN.keys()


def test_bugs_are_chosen_by_name_or_by_system():
    chosen = {bug.name for _, bug in manifest.bugs("saq", "rq-1911")}
    assert chosen == {bug.name for system, bug in BUGS if system.name == "saq"} | {"rq-1911"}
    with pytest.raises(LookupError, match=r"rq-1$"):
        manifest.bugs("rq", "rq-1")


@pytest.mark.parametrize(
    ("buggy", "fixed", "caught"),
    [
        (SHOWN, PASSED, True),
        (PASSED, PASSED, False),
        (Outcome("fail", ["leak on workers: grew"], []), PASSED, False),
        (SHOWN._replace(verdict="inconclusive"), PASSED, False),
        (SHOWN, SHOWN, False),
        (SHOWN, Outcome("inconclusive", [], ["overloaded"]), False),
    ],
)
def test_a_bug_is_caught_only_by_its_symptom_and_a_fix_that_passes(buggy, fixed, caught):
    row = table.Row(BUG, buggy, fixed)
    assert row.caught == caught
    assert ("MISSED" in str(row)) != caught


def test_the_first_eight_and_the_fresh_are_counted_apart():
    first = replace(BUG, group="first", first_sight=None)
    rows = [table.Row(first, PASSED, PASSED), table.Row(BUG, SHOWN, PASSED)]
    assert list(table.totals(rows)) == [
        "1 of the first eight: 0 caught",
        "1 fresh: 1 caught, 0 at first sight",
    ]


def test_a_missing_server_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(servers.Unavailable, match="install the package redis-server"):
        servers.environment(["redis-server"])
