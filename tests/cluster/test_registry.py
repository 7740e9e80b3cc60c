"""The runtimes' names."""

from unittest.mock import Mock

from chaos.cluster.registry import CHOICES
from chaos.pytest_plugin import pytest_addoption


def test_the_plugin_which_may_not_import_the_registry_offers_the_same_runtimes():
    pytest_addoption(parser := Mock())
    options = {call.args[0]: call.kwargs for call in parser.getgroup().addoption.call_args_list}
    assert options["--schedchaos-runtime"]["choices"] == CHOICES
