"""The docs link to what exists, name every flag, and their examples work."""

import re

import pytest

from chaos.cli import schedchaos as commands
from tests.command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / file if file else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


def test_every_command_and_flag_is_documented():
    text = "".join(
        (ROOT / "docs" / name).read_text() for name in ("commands.md", "soaks.md", "hunts.md")
    )
    names = {f"`{name}" for name in commands.commands}
    flags = {flag for each in commands.commands.values() for p in each.params for flag in p.opts}
    assert [each for each in names | flags if each[0] in "`-" and each not in text] == []


def test_the_readmes_experiment_catches_its_bug(schedchaos):
    file = schedchaos.write("readme.yaml", example("README.md", "yaml"))
    assert "stuck-running" in schedchaos.run(file, "--fail-fast").failed_checks


def test_the_example_of_the_fixture_passes(schedchaos):
    file = schedchaos.write("test_example.py", example("docs/ci.md", "python"))
    process = schedchaos.start(file, "--schedchaos-runtime=local", module="pytest")
    assert "1 passed" in schedchaos.finish(process).stdout
