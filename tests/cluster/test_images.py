"""Finding, building and dropping images, also beside other runs and under Podman's names."""

import secrets
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from chaos.clock import REAL
from chaos.cluster.base import ClusterError, Processes
from chaos.cluster.compose.build_lock import turn_to_build
from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.images import drop_older, name_images
from tests.cluster.pair import running_pair
from tests.command import docker

REGISTRIES = ["", "localhost/", "docker.io/"]


def engine_with(tags, in_use=()):
    """A stand-in that lists these tags, and removes from that list."""
    labels = {"schedchaos.default-for": "SCHEDCHAOS_TRIED_IMAGE"}
    api = SimpleNamespace(
        images=lambda **_: [
            {"Id": "1", "RepoTags": [tag], "Labels": labels, "Created": 0} for tag in tags
        ],
        containers=lambda **_: [{"Image": tag} for tag in in_use],
        remove_image=lambda short: tags.remove(next(x for x in tags if x.endswith(short))),
    )
    return SimpleNamespace(api=api)


@pytest.mark.parametrize("registry", REGISTRIES)
def test_an_image_that_is_there_is_not_built_again(tmp_path, registry):
    def missing(*tags):
        return name_images(engine_with(tags), {"a": {"build": {"context": str(tmp_path)}}})

    (tmp_path / "Dockerfile").write_text("FROM scratch\n")
    (image,) = missing()
    assert missing(registry + image) == {}
    assert missing(f"registry.example/{image}") == {image: "a"}


@pytest.mark.parametrize("registry", REGISTRIES)
def test_older_builds_go_unless_a_run_uses_them(registry):
    kept = [f"{registry}schedchaos-build/{each}" for each in ("a:new", "a:used", "b:old")]
    tags = [*kept, f"{registry}schedchaos-build/a:old"]
    drop_older(engine_with(tags, in_use=[kept[1]]), "schedchaos-build/a:new")
    assert tags == kept


@pytest.mark.parametrize("registry", REGISTRIES)
def test_an_offline_image_is_found(registry):
    tags = [f"{registry}built-from-it:1", offline := f"{registry}schedchaos/debian:bookworm"]
    assert Engine.environment(engine_with(tags))["SCHEDCHAOS_TRIED_IMAGE"] == offline


@pytest.mark.parametrize("file", ["Dockerfile", "no-dockerfile"])
def test_a_run_that_waits_for_its_turn_to_build_can_be_stopped(tmp_path, file):
    (tmp_path / file).touch()
    build, stopping = {"context": str(tmp_path)}, threading.Event()
    stopping.set()
    with (
        turn_to_build(build, stopping),
        pytest.raises(ClusterError, match="another run was building"),
        turn_to_build(build, stopping),
    ):
        pass


@pytest.mark.docker
def test_two_runs_that_need_one_image_build_it_once(tmp_path, monkeypatch):
    (context := tmp_path / f"once{secrets.token_hex(4)}").mkdir()
    (context / "Dockerfile").write_text(f"FROM scratch\nLABEL name={context.name}\n")
    service = {"build": {"context": str(context)}}
    compose, builds, both_have_looked = Engine.compose, [], threading.Barrier(2, timeout=60)

    def look(*arguments):
        missing = name_images(*arguments)
        both_have_looked.wait()
        return missing

    def build_and_start_nothing(engine, arguments, *rest):
        if "up" in arguments:
            raise ClusterError("built")
        builds.append(arguments[-2:])
        return compose(engine, arguments, *rest)

    def start(name):
        (folder := tmp_path / name).mkdir()
        with (
            pytest.raises(ClusterError, match=r"^built$"),
            running_pair("compose", folder, [], {"once": service}),
        ):
            pass

    monkeypatch.setattr("chaos.cluster.compose.prepared.name_images", look)
    monkeypatch.setattr(Engine, "compose", build_and_start_nothing)
    try:
        REAL.side_by_side(start, ["first", "second"])
    finally:
        reference = f"reference=schedchaos-build/{context.name}-*"
        docker("rmi", *docker("images", "--quiet", "--filter", reference).split())
    assert builds.count(["build", "once"]) == 1


@pytest.mark.docker
def test_a_toolbox_is_made_from_a_tag(tmp_path):
    with running_pair("compose", tmp_path, []) as pair, closing(Engine()) as engine:
        toolbox = pair.cluster._inside.toolbox("a", Processes)
        made_from = engine.api.inspect_container(toolbox._id)["Config"]["Image"]
    assert made_from.startswith("schedchaos-build/sidecar-")
