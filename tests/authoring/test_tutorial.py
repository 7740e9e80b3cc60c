"""Follows docs/tutorial.md: writes its files, runs its commands, and looks for its output."""

import re
import shlex
import shutil

import pytest

from tests.command import ROOT

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
LOCAL_NODES = next(text for _, text in BLOCKS if text.startswith("# nodes of target.yaml"))


def follow(schedchaos, runtime):
    shutil.copytree(ROOT / "examples/renderfarm", schedchaos.folder, dirs_exist_ok=True)
    statuses, mapped = [], False
    for language, text in BLOCKS:
        if text.startswith("# target.yaml"):
            if runtime == "local":
                text = re.sub(r"nodes:\n(  .*\n)+", lambda _: LOCAL_NODES, text, count=1)
            schedchaos.write("target.yaml", text)
            mapped = True
        for session in text.split("$ schedchaos ")[1:] if language == "console" else ():
            command, *expected = session.splitlines()
            arguments = shlex.split(command.partition(">")[0])
            if arguments[0] in ("probe", "run"):
                if runtime == "local" and not mapped:
                    continue
                arguments += ["--runtime", runtime]
            ended = schedchaos(*arguments)
            assert [line for line in expected if line not in ended.stdout] == []
            statuses.append(ended.status)
    assert schedchaos.leftovers(runtime) == []
    return statuses


@pytest.mark.docker
def test_the_tutorial_finds_the_bug_and_passes_the_fix(schedchaos):
    assert follow(schedchaos, "compose") == [0, 3, 0, 1, 0, 0, 0]


@pytest.mark.long
def test_the_tutorial_works_without_docker(schedchaos):
    assert follow(schedchaos, "local") == [0, 0, 1, 0, 0, 0]
