"""This plugin runs experiments as pytest tests. Every project loads it, so it imports lazily."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from chaos.run.driver import Cluster

_RESULTS = "results"
OUTCOMES = pytest.StashKey[Any]()
"""A test that makes runs keeps its `Runs` in its stash under this key."""


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("schedchaos").addoption
    add("--schedchaos", action="store_true", help="collect the experiments in the given folders")
    add(
        "--schedchaos-seed",
        type=int,
        action="append",
        default=[],
        metavar="N",
        help="the seed; given several times, each experiment is a test for each (default: random)",
    )
    add(
        "--schedchaos-set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="give one of the target's params a value",
    )
    add(
        "--schedchaos-vary",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="make each experiment a test for each of these values of a param",
    )
    add("--schedchaos-runtime", choices=("auto", "compose", "local"), default="auto")
    add("--schedchaos-duration", metavar="D", help="how long a soak runs")
    add("--schedchaos-results", default=_RESULTS, metavar="DIR", help="where runs are stored")
    parser.addini("schedchaos_paths", "folders whose experiments are collected", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    folder = config.getoption("schedchaos_results")
    if folder != _RESULTS and not hasattr(config, "workerinput"):
        from chaos.pytest_plugin.arguments import refuse_a_missed_configuration

        refuse_a_missed_configuration(config, folder)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    config = parent.config
    listed = any(map(file_path.is_relative_to, config.getini("schedchaos_paths")))
    opted_in = listed or config.getoption("schedchaos")
    if not opted_in and not parent.session.isinitpath(file_path):
        return None
    from chaos.pytest_plugin.experiments import collect

    return collect(file_path, parent, opted_in=opted_in)


@pytest.fixture
def chaos_cluster(request: pytest.FixtureRequest) -> Iterator[Callable[..., "Cluster"]]:
    """Starts a schedchaos target: chaos_cluster("target.yaml"). Its checks judge the test."""
    from chaos.pytest_plugin.clusters import FixtureClusters

    with FixtureClusters(request.node) as clusters:
        request.node.stash[OUTCOMES] = clusters
        yield clusters.start


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    # A test's body may ask for the fixture, so only at its end do we know if it made runs.
    with ExitStack() as stack:
        try:
            return (yield)
        finally:
            if OUTCOMES in item.stash:
                stack.enter_context(item.stash[OUTCOMES].concluding())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if OUTCOMES in item.stash:
        item.stash[OUTCOMES].amend(report, call)
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Tells an xdist worker whether it is remote, and prepares to receive its stored runs."""
    node.workerinput["schedchaos_remote"] = not node.gateway.spec.popen or node.gateway.spec.chdir
    if not node.config.pluginmanager.has_plugin("schedchaos-receiver"):
        node.config.pluginmanager.register(_Receiver(node.config), "schedchaos-receiver")


class _Receiver:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if packed := vars(report).pop("schedchaos_runs", None):
            from chaos.pytest_plugin.transfer import unpack

            config = self._config
            unpack(packed, config.invocation_params.dir / config.getoption("schedchaos_results"))
