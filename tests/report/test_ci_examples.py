import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/ci/*.yml"))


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
    assert {command[0] for command in commands} == {"run", "report"}
    for name, *arguments in commands:
        usage = subprocess.check_output([sys.executable, "-m", "chaos", name, "--help"], text=True)
        known = set(re.findall(r"--[\w-]+", usage))
        assert {word for word in arguments if word.startswith("--")} <= known


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_github_workflows_pass_actionlint():
    files = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/ci/github-*.yml")]
    linted = subprocess.run(["actionlint", *files], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")
