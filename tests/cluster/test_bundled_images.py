"""What the bundled images need on other hosts than ours, read from their recipes."""

import re
from fnmatch import fnmatch
from pathlib import PurePosixPath

import pytest

from tests.command import ROOT

STACKS = ROOT / "compose"


def copied(stack):
    recipe = (STACKS / stack / "Dockerfile").read_text()
    patterns = [
        each for line in re.findall(r"(?m)^COPY (?!--)(.*) ", recipe) for each in line.split()
    ]
    return {file.name for each in patterns for file in (STACKS / stack).glob(each)}


def test_slurm_does_not_pick_the_cgroup_plugin_that_needs_systemd():
    assert "cgroup.conf" in copied("slurm")
    assert "CgroupPlugin=cgroup/v1" in (STACKS / "slurm/cgroup.conf").read_text().splitlines()


@pytest.mark.parametrize("stack", ["slurm", "htcondor", "nomad"])
def test_files_that_other_users_read_do_not_keep_the_checkouts_modes(stack):
    recipe = (STACKS / stack / "Dockerfile").read_text()
    paths = " ".join(re.findall(r"chmod (?:644|755) ([^&\\\n]*)", recipe)).split()
    for name in copied(stack):
        globs = [PurePosixPath(path).name for path in paths if "." not in name or "." in path]
        assert any(fnmatch(name, glob) for glob in globs), name
