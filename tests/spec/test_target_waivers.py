"""A target's waivers."""

import shutil

from chaos.plan.planner import make_plan
from chaos.store.folder import RunFolder
from chaos.store.stored import StoredRun
from tests.spec.conftest import TARGET


def waiver(name):
    return f"[{{match: {name}, reason: Known}}]"


def matches(scenario):
    return [each.match for each in scenario.waivers]


def extend(files, waivers):
    (files.folder / "base").mkdir()
    files.write("base/compose.yml", "services: {}")
    files.write("base/target.yaml", f"{TARGET}waivers: known.yaml")
    files.write("base/known.yaml", waiver("base"))
    files.write("known.yaml", waiver("child"))
    files.write("target.yaml", f"version: 1\nextends: base\n{waivers}")


def test_they_are_added_to_the_experiments_own(files):
    files.write("target.yaml", f"{TARGET}waivers: {waiver('theirs')}")
    assert matches(files.load(f"steps: [settle]\nwaivers: {waiver('own')}")) == ["own", "theirs"]


def test_a_path_starts_from_the_file_that_names_it(files):
    extend(files, "")
    assert matches(files.load()) == ["base"]


def test_a_target_adds_to_those_of_its_base(files):
    extend(files, "waivers: known.yaml")
    assert matches(files.load()) == ["base", "child"]


def test_null_removes_those_of_the_base(files):
    extend(files, "waivers: null")
    assert matches(files.load()) == []


def test_they_are_linted_in_their_own_file(files):
    files.write("target.yaml", f"{TARGET}waivers: known.yaml")
    assert "no such file" in files.errors()[0]
    files.write("known.yaml", "- {match: x, reason: ' ', check: leek}")
    assert "known.yaml:1" in files.report()
    assert [error.split()[0] for error in files.errors()] == ["a", "unknown"]


def test_a_stored_run_holds_them_all(files, tmp_path):
    extend(files, "waivers: known.yaml")
    scenario = files.load(f"steps: [settle]\nwaivers: {waiver('own')}")
    folder = RunFolder(tmp_path / "results", scenario, make_plan(scenario, 1))
    folder.close()
    shutil.rmtree(files.folder)
    assert matches(StoredRun(folder.path).scenario) == ["own", "base", "child"]
