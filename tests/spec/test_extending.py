"""A target that changes another, and copies none of it."""

import pytest

from chaos.spec.dump import to_data, to_yaml
from chaos.spec.load import load_target
from chaos.spec.problems import BadInput, Problems
from chaos.spec.target import Target
from tests.spec.test_bundled import schema_errors
from tests.systems.toys import toy


@pytest.fixture
def site(files):
    """Loads a target in another folder that extends the shop's."""
    (folder := files.folder / "site").mkdir()
    (folder / "site.yml").write_text("services: {}")

    def load(changes, base="../target.yaml", name="site.yaml"):
        text = f"version: 1\nextends: {base}\n{changes}"
        target = load_target(files.write(f"site/{name}", text), problems := Problems())
        problems.raise_errors()
        assert schema_errors(Target, text) == []
        return target

    return load


def test_mappings_merge_and_lists_are_replaced(site):
    target = site(
        "observe: {jobs: {states: {DONE: succeeded}}}\n"
        "nodes: {backup: {groups: [controllers, spares]}, db: {ports: {api: 1}}}\n"
        "checks: {leak: false}"
    )
    assert list(target.observe.jobs.states) == ["PEND", "RUN", "DONE"]
    assert to_data(target.nodes["backup"]) == {
        "groups": ["controllers", "spares"],
        "ports": {"api": 8080},
    }
    assert (target.name, list(target.nodes)[-1]) == ("shop", "db")
    assert target.checks.grace("stuck-running") == 5


def test_null_removes(site):
    target = site("operations: {cancel: null}\nchecks: ~")
    assert (list(target.operations), target.checks.grace("stuck-running")) == (["submit"], 30)


def test_compose_files_add_up_and_each_is_found_from_its_own_target(site, files):
    assert site("compose: site.yml").compose == [str(files.folder / "compose.yml"), "site.yml"]


def test_another_way_to_ask_replaces_the_inherited_one(site):
    target = site("operations: {cancel: {http: {port: api}}, submit: {exec: [qsub]}}")
    assert to_data(target.operations) == {
        "submit": {"exec": ["qsub"], "id": "id"},
        "cancel": {"http": {"port": "api"}},
    }


def test_inherited_command_runs_where_it_was_written_and_a_new_one_here(site, files):
    assert site("name: mine").operations["cancel"].folder == str(files.folder)
    assert site("operations: {cancel: {exec: [./mine]}}").operations["cancel"].folder == "."


def test_bundled_target_can_be_extended_in_a_chain_and_stored_flat(site):
    site("checks: {progress: {grace: 7s}}", base="slurm", name="lab.yaml")
    target = site("operations: {takeover: null}", base="lab.yaml")
    assert (target.checks.grace("progress"), target.checks.grace("recovery")) == (7, 90)
    assert "takeover" not in target.operations
    assert "extends" not in to_yaml(target)


@pytest.mark.parametrize(
    ("changes", "base", "said"),
    [
        ("operations: {cancle: null}", "../target.yaml", "site.yaml:3:14: .*did you mean 'cancel'"),
        ("operations:\n  cancel:", "../target.yaml", "to remove it, write null"),
        ("nodes: {backup: null, controller: null}", "..", "/target.yaml:10:.*'controllers'"),
        (
            "operations: {submit: {http: {paging: {param: p, by: page}}}}",
            "../target.yaml",
            "this would repeat the operation",
        ),
        ("", "slrum", "did you mean 'slurm'"),
        ("", "site.yaml", "this makes a circle"),
        ("", "[slurm, nomad]", "takes one bundled name or one path"),
    ],
)
def test_mistake_is_named_at_its_place(site, changes, base, said):
    with pytest.raises(BadInput, match=said):
        site(changes, base)


def test_local_target_runs_when_extended_from_another_folder(schedchaos):
    toy(schedchaos, [])
    (site := schedchaos.folder / "site").mkdir()
    (site / "marker").touch()
    (site / "target.yaml").write_text(
        "version: 1\nextends: ../target.yaml\noperations: {well: {exec: [test, -f, marker]}}"
    )
    (site / "mine.yaml").write_text("version: 1\ntarget: target.yaml\nsteps: [do: well]")
    assert schedchaos("validate", site / "target.yaml").status == 0
    ended = schedchaos.run(site / "mine.yaml")
    assert (ended.status, ended.doubts) == (0, "")
    assert schedchaos("check", ended.result["path"]).status == 0
