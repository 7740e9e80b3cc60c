import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from chaos.spec import bundled
from chaos.spec.load import load_scenario

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/ci/*.yml"))
WORKFLOWS = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/ci/github-*.yml")]
FIRST_ON_NODE_24 = {
    "actions/cache": 5,
    "actions/cache/restore": 5,
    "actions/cache/save": 5,
    "actions/checkout": 5,
    "actions/download-artifact": 7,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "mamba-org/setup-micromamba": 3,
}


def texts(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)
    else:
        yield str(value)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_uses_only_commands_and_options_that_exist(example):
    script = "\n".join(texts(yaml.safe_load(example.read_text())))
    commands = [shlex.split(line) for line in re.findall(r"(?m)^schedchaos (.*)", script)]
    assert {command[0] for command in commands} - {"hunt"} == {"run", "report"}
    for name, *arguments in commands:
        usage = subprocess.check_output([sys.executable, "-m", "chaos", name, "--help"], text=True)
        known = set(re.findall(r"--[\w-]+", usage))
        assert {word for word in arguments if word.startswith("--")} <= known


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_github_workflows_pass_actionlint():
    linted = subprocess.run(["actionlint", *WORKFLOWS], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.name)
def test_no_action_runs_on_a_deprecated_node(workflow):
    for action, major in re.findall(r"uses: (\S+)@v(\d+)", workflow.read_text()):
        assert int(major) >= FIRST_ON_NODE_24[action], action


def test_a_pull_request_from_a_fork_needs_nothing_that_github_withholds_from_it():
    text = (ROOT / "examples/ci/github-pull-request.yml").read_text()
    assert re.findall(r"\$\{\{.*\b(?:vars|secrets)\..*", text) == []


def test_our_workflow_smokes_every_target_on_the_public_images():
    jobs = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]
    names = jobs["public-images"]["strategy"]["matrix"]["experiment"]
    targets = {load_scenario(bundled.experiments()[name]).target.name for name in names}
    assert targets == set(bundled.targets())
