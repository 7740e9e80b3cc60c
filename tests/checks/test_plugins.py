import sys

import pytest

from chaos.spec.checks import plugins
from tests.checks.story import at, exits, polls, rebuild, story

MODULE = """
from chaos import Check, Violation

class QueueLimit(Check):
    def __init__(self, most=1):
        self.most = most

    def look(self, cluster):
        if len(cluster["jobs"]) > self.most:
            yield Violation("the queue", "too many jobs", node=cluster["leader"])

class Broken(Check):
    def look(self, cluster):
        return 1 / (2 - len(cluster["jobs"])) and []
"""
TWO_JOBS = at(1, both={"j1": "running", "j2": "running"})


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(entry_point):
        (tmp_path / "site_checks.py").write_text(MODULE)
        (metadata := tmp_path / "site_checks-1.dist-info").mkdir()
        (metadata / "METADATA").write_text("Name: site-checks\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[schedchaos.checks]\n{entry_point}\n")
        monkeypatch.syspath_prepend(tmp_path)
        plugins.cache_clear()

    yield install
    plugins.cache_clear()
    sys.modules.pop("site_checks", None)


def test_installed_check_is_on_with_a_grace_of_thirty_seconds(install):
    install("queue-limit = site_checks:QueueLimit")
    assert story(TWO_JOBS, polls(until=29)).is_quiet
    assert story(TWO_JOBS, polls(until=33)).signatures == [
        "queue-limit on controllers: too many jobs"
    ]


def test_installed_check_takes_a_grace_and_options_and_can_be_switched_off(install):
    install("queue-limit = site_checks:QueueLimit")

    def status(setting):
        return story(TWO_JOBS, polls(5), checks={"queue-limit": setting}).status("queue-limit")

    assert status({"grace": 1}) == "fail"
    assert status({"grace": 1, "options": {"most": 2}}) == "pass"
    assert status({"options": {"mots": 2}}) == "crashed"
    assert status(False) == "off"


def test_check_that_crashes_is_a_doubt_and_the_others_go_on(install):
    install("broken = site_checks:Broken")
    assert story(TWO_JOBS).result.verdict == "inconclusive"
    history = story(TWO_JOBS, at(3, rebuild()), at(4, exits("scheduler", 1)))
    assert history.doubts == ["the check broken crashed: ZeroDivisionError: division by zero"]
    assert (history.status("broken"), history.status("crash")) == ("crashed", "fail")


def test_check_that_cannot_be_imported_is_a_doubt(install):
    install("absent = site_checks:Absent")
    assert story(polls(until=1)).doubts[0].startswith("the check absent crashed: AttributeError")


def test_plugin_cannot_replace_a_built_in_check(install):
    install("crash = site_checks:Broken")
    assert story(TWO_JOBS, at(2, exits("scheduler", 1))).status("crash") == "fail"
