"""Finding files, and joining an experiment to its target."""

import pytest

from chaos.spec import bundled
from chaos.spec.dump import to_yaml
from chaos.spec.load import bare_scenario, find_experiments, load_scenario
from chaos.spec.placeholders import fill
from chaos.spec.problems import BadInput
from chaos.spec.units import Duration

MINIMAL = "version: 1\ntarget: reference\nsteps: [settle]"


def test_folder_gives_its_experiments_and_a_broken_one_too(files):
    for name in ("a.yaml", "été.yml", "LOUD.YAML", ".hidden.yaml", "notes.txt"):
        files.write(name, MINIMAL)
    files.write("broken.yaml", "steps: [")
    (files.folder / "old-run").mkdir()
    for name in ("experiment.yaml", "result.json", "plan.json"):
        files.write(f"old-run/{name}", MINIMAL)
    found = find_experiments([str(files.folder)])
    assert [path.name for path in found] == ["LOUD.YAML", "a.yaml", "broken.yaml", "été.yml"]
    assert load_scenario(found[-1]).experiment.name == "été"


def test_name_gives_the_bundled_experiment_or_a_suggestion():
    assert find_experiments(["smoke", "smoke"]) == [bundled.experiments()["smoke"]]
    with pytest.raises(BadInput, match="did you mean 'smoke'"):
        find_experiments(["smoek"])
    with pytest.raises(BadInput, match="no such file"):
        find_experiments(["smoke.yaml"])


def test_a_file_of_the_other_kind_is_named_as_such():
    with pytest.raises(BadInput, match="is a target; name an experiment"):
        load_scenario(bundled.targets()["reference"])
    with pytest.raises(BadInput, match="is an experiment; name its target"):
        bare_scenario(str(bundled.experiments()["smoke"]), "probe", {})


def test_command_line_beats_the_experiment_and_that_the_target(files):
    body = "params: {mode: slow}\nsoak: {duration: 8h, faults: [{restart: any}]}"
    assert files.load().params == {"mode": "fast"}
    assert files.load(body).params == {"mode": "slow"}
    scenario = files.load(body, {"mode": "7"}, Duration.of(60))
    assert (scenario.params, scenario.experiment.soak.duration.low) == ({"mode": 7}, 60)


def test_experiment_changes_only_the_settings_that_it_writes_even_once_stored(files):
    files.edit_target("checks: {", "workload: {rate: 9/s, runtime: 7s}\nchecks: {progress: false, ")
    first = files.load("steps: [settle]\nworkload: {rate: 1/s}\nchecks: {stuck-running: true}")
    for scenario in (first, files.load(to_yaml(first.experiment).encode())):
        assert (scenario.workload.rate, scenario.workload.runtime.low) == (1, 7)
        assert scenario.checks.settings("stuck-running").grace == 5
        assert scenario.checks.settings("progress") is None
    assert files.load("steps: [settle]\nchecks: {progress: true}").checks.settings("progress")


@pytest.mark.parametrize("text", ["- {match: a, reason: b}", "waivers: [{match: a, reason: b}]"])
def test_waivers_may_be_in_a_shared_file(files, text):
    files.write("known.yaml", text)
    (waiver,) = files.load("steps: [settle]\nwaivers: known.yaml").waivers
    assert (waiver.match, waiver.reason) == ("a", "b")


def test_variables_are_left_unresolved(files, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter22")
    files.edit_target("path: /jobs", "headers: {Authorization: 'Bearer ${env.SHOP_TOKEN}'}")
    scenario = files.load()
    assert scenario.variables(local=False) == {"SHOP_TOKEN"}
    assert "Bearer ${env.SHOP_TOKEN}" in to_yaml(scenario.target)


def test_placeholders_are_filled_once_and_keep_their_type_when_alone():
    values = {"n": 3, "trap": "${n}"}
    data = {"k${n}": ["${n}", "${n}s", "$${n}", "${trap}", "a${trap}", "$n"]}
    assert fill(data, values.get) == {"k3": [3, "3s", "${n}", "${n}", "a${n}", "$n"]}
