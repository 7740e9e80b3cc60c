"""Tests that need a real part skip without it on a user's machine, and fail in CI."""

import os
import signal
from functools import cache

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.engine import Engine
from tests.browser import find_browser
from tests.command import Command

IN_CI = os.environ.get("CI", "").lower() not in ("", "0", "false")


@cache
def lacking(marker):
    if marker == "browser":
        return "" if find_browser() else "Chromium is not installed"
    try:
        Engine().close()
    except ClusterError as error:
        return str(error)
    return ""


def pytest_configure():
    # Under nohup or `&` these are ignored, and the commands that we signal would inherit that.
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(config, items):
    for item in items:
        # Several browsers at once overload the machine, which makes other tests' findings doubts.
        if item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.xdist_group("browser"))
    if not os.environ.get("FULL"):
        markers = ["slow"] if IN_CI else ["slow", "long"]
        slow = [item for item in items if any(map(item.get_closest_marker, markers))]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


def pytest_runtest_setup(item):
    for marker in ("docker", "browser"):
        if item.get_closest_marker(marker) and (why := lacking(marker)):
            pytest.skip(why)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped:
        report.outcome, report.longrepr = "failed", f"nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture
def schedchaos(tmp_path):
    """The installed command, run in an empty folder."""
    with Command(tmp_path) as command:
        yield command
