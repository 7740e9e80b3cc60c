"""The rule for a loss, on kernels that have only the core of nftables."""

import re

import pytest

from chaos.cluster.base import Link
from chaos.cluster.compose.ruleset import Peer, chains, loss_below


@pytest.mark.parametrize(("share", "made"), [(0.0001, 0.0001), (0.3, 0.3), (1.2, 0.9999)])
def test_a_loss_needs_no_numgen_and_reads_back_as_it_was_set(share, made):
    rules = chains("a", [Peer("b", 0, ["10.0.0.2"])], [], [], {("a", "b"): Link(loss=share)}, {})
    (threshold,) = map(int, re.findall(r"meta random < (\d+)", rules))
    assert ("numgen" in rules, threshold < 2**32, loss_below(threshold)) == (False, True, made)
