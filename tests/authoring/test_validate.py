"""`validate` against Compose files. Nothing here starts a container."""

import re

import pytest

from chaos.authoring.fit import check_fit
from chaos.spec import bundled
from chaos.spec.load import bare_scenario
from tests.systems.toys import toy


def validate(schedchaos, services, *files, steps=("settle",), **target):
    schedchaos.write("compose.yaml", f"services: {{{services}}}")
    toy(schedchaos, list(steps), target={"compose": "compose.yaml"} | target)
    schedchaos.env["DOCKER_HOST"] = f"unix://{schedchaos.folder}/no.sock"
    return schedchaos("validate", *files)


@pytest.mark.docker
@pytest.mark.parametrize(
    ("services", "error"),
    [
        ("servr: {image: a}", "did you mean 'servr'?"),
        ("server: {image: a, profiles: [late]}", "unknown Compose service 'server'"),
        ("server: {image: a, scale: 2}", "list them as server-1 to server-2"),
        ("server: {imaeg: '$NOT_SET_HERE'}", "Compose cannot read this: validating"),
    ],
)
def test_a_target_that_does_not_fit_is_refused(schedchaos, services, error):
    ended = validate(schedchaos, services, "target.yaml", "toy.yaml")
    assert (ended.status, ended.stdout) == (2, "")
    assert error in ended.stderr


@pytest.mark.docker
def test_a_fault_that_the_stack_does_not_allow_is_refused(schedchaos):
    steps = [{"disk-full": {"nodes": "server", "path": "/data", "for": "1s"}}]
    ended = validate(schedchaos, "server: {image: a, volumes: ['.:/data']}", ".", steps=steps)
    assert (ended.status, ended.stdout) == (2, "ok  target.yaml\n")
    assert "is on a bind mount" in ended.stderr


@pytest.mark.docker
def test_compose_sees_params_and_profiles(schedchaos):
    services = "server: {image: '${IMAGE:?}', profiles: [late]}"
    ended = validate(schedchaos, services, ".", params={"image": "a"}, profiles=["late"])
    assert (ended.status, ended.stderr) == (0, "")


@pytest.mark.docker
@pytest.mark.parametrize("settings", ["image: '${IMAGE:?}'", "image: a, env_file: secret.env"])
def test_a_value_that_this_machine_lacks_is_only_a_warning(schedchaos, settings):
    params = {"image": "${env.NOT_SET_HERE}"}
    ended = validate(schedchaos, f"server: {{{settings}}}", "target.yaml", params=params)
    assert ended.status == 0
    assert "the nodes were not checked" in ended.stderr


def test_without_compose_it_says_so_once_and_checks_the_rest(schedchaos):
    schedchaos.env["PATH"] = ""
    ended = validate(schedchaos, "servr: {image: a}", "target.yaml", "toy.yaml")
    assert (ended.status, ended.stderr.count("Compose is not installed")) == (0, 1)


def test_a_target_with_no_compose_file_imports_no_runtime(schedchaos):
    schedchaos.env["PYTHONPROFILEIMPORTTIME"] = "1"
    ended = schedchaos("validate", toy(schedchaos, ["settle"]))
    imported = re.findall(r"chaos\.cluster\.\w+", ended.stderr)
    assert (ended.status, imported) == (0, ["chaos.cluster.registry"])


@pytest.mark.docker
@pytest.mark.parametrize("name", bundled.targets())
def test_the_bundled_targets_fit_as_validate_takes_for_granted(name):
    assert check_fit(bare_scenario(name, "fit", {})) == []


def test_every_target_in_a_folder_is_checked_whatever_its_name(schedchaos):
    schedchaos.write("good.yml", "version: 1\nextends: reference\n")
    schedchaos.write("bad.yaml", "version: 1\nextends: reference\nledgre: true\n")
    schedchaos.write("other.yaml", "nodes: [of, another, tool]\n")
    ended = schedchaos("validate", ".")
    assert (ended.status, ended.stdout, "bad.yaml:3" in ended.stderr) == (2, "ok  good.yml\n", True)
    assert "other.yaml" not in ended.stderr
