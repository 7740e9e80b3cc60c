"""Engines that are not on our loopback, or are not Docker's."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import docker
import pytest
import requests

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine
from chaos.cluster.compose.shell import Shells
from tests.cluster.tls_front import tls_front

pytestmark = pytest.mark.docker
TOXIPROXY = "ghcr.io/shopify/toxiproxy:2.11.0"
APART = """
import fcntl, os, socket, struct, sys
SET_FLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
os.execv(sys.executable, [sys.executable, "-m", "chaos", *sys.argv[1:]])
"""


@pytest.mark.parametrize("command", [["doctor"], ["run", "smoke", "--runtime", "compose"]])
def test_it_works_from_a_network_that_has_only_the_engines_socket(schedchaos, command):
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("a network namespace needs root on Linux")
    ended = subprocess.run(
        ["unshare", "--net", sys.executable, "-c", APART, *command],
        cwd=schedchaos.folder,
        env=schedchaos.env,
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, "missing" in ended.stdout) == (0, False), ended.stdout + ended.stderr
    assert schedchaos.leftovers("compose") == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_over_tls_a_command_is_heard_in_an_image_with_no_shell(tmp_path):
    with closing(Engine()) as engine, ExitStack() as stack:
        if not (path := getattr(engine.api.get_adapter(engine.api.base_url), "socket_path", "")):
            pytest.skip("the engine has no socket on this machine")
        image = engine.environment().get("SCHEDCHAOS_TOXIPROXY_IMAGE", TOXIPROXY)
        client = stack.enter_context(closing(docker.from_env()))
        container = client.containers.run(
            image, entrypoint="/toxiproxy", detach=True, network_mode="none"
        )
        stack.callback(container.remove, force=True)
        url, tls = stack.enter_context(tls_front(path, tmp_path))
        api = stack.enter_context(docker.APIClient(url, tls=tls, version=engine.api.api_version))
        api.trust_env = False
        output = Shells(api, container.id).run(["/toxiproxy", "-version"], 20)
    assert (output.status, b"version" in output.stdout) == (0, True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_the_engines_own_ca_is_trusted_whatever_requests_is_told(tmp_path, monkeypatch):
    with closing(Engine()) as engine:
        if not (path := getattr(engine.api.get_adapter(engine.api.base_url), "socket_path", "")):
            pytest.skip("the engine has no socket on this machine")
    with tls_front(path, tmp_path) as (url, _):
        monkeypatch.setenv("DOCKER_HOST", url.replace("https", "tcp"))
        monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
        monkeypatch.setenv("DOCKER_CERT_PATH", str(tmp_path))
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", requests.certs.where())
        shutil.copy(tmp_path / "cert.pem", tmp_path / "ca.pem")
        with closing(Engine()) as behind_tls:
            assert (behind_tls.api.base_url, behind_tls.version) == (url, engine.version)
        shutil.copy(requests.certs.where(), tmp_path / "ca.pem")
        with pytest.raises(ClusterError, match=r"no Docker engine answers: .*verify failed"):
            Engine()


def test_an_engine_over_ssh_is_refused_by_name(schedchaos):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        schedchaos.env["DOCKER_HOST"] = f"ssh://nobody@127.0.0.1:{closed.getsockname()[1]}"
        assert "forward its socket" in schedchaos("doctor").stdout


def test_doctor_does_not_say_ok_where_a_run_could_not_start(schedchaos):
    # An image that is there, and has no Toxiproxy in it.
    schedchaos.env["SCHEDCHAOS_TOXIPROXY_IMAGE"] = "scratch"
    said = schedchaos("doctor").stdout
    assert "ok       engine" in said
    assert "missing  compose runtime" in said
    assert schedchaos.leftovers("compose") == []
