"""Installed in a new environment outside the checkout, it brings everything that a run needs."""

import subprocess
import sys
import zipfile

import pytest

from tests.command import ROOT

pytestmark = [pytest.mark.docker, pytest.mark.xdist_group("install")]


def call(*command, **settings):
    return subprocess.run(list(map(str, command)), check=True, **settings)


def wheel(folder):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(built).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"chaos"}
    return built


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_it_runs_a_bundled_experiment_on_both_runtimes(schedchaos, source):
    folder = schedchaos.folder
    call(sys.executable, "-m", "venv", folder / "env")
    pins = ("--constraint", ROOT / "requirements-dev.txt")
    call(folder / "env/bin/pip", "install", "--quiet", *pins, source(folder))
    for runtime in ("local", "compose"):
        command = (folder / "env/bin/schedchaos", "run", "smoke", "--runtime", runtime)
        call(*command, cwd=folder, env=schedchaos.env)
    assert [(run / "report.html").is_file() for run in schedchaos.stored_runs()] == [True, True]
