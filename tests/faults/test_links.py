"""Overlapping faults on links."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.cluster.base import HEALTHY, ClusterError, Link
from chaos.faults.link import LinkShares, pairs_between, summed

NODES = ["a", "b", "c"]
shapes = st.sampled_from([Link("drop"), Link("reset"), Link(delay=0.1), Link(rate=4), Link(rate=9)])
sides = st.lists(st.sampled_from(NODES), min_size=1, unique=True)
pairs = st.builds(pairs_between, sides, sides, st.sampled_from(["both", "in", "out"]))


class Wires:
    def __init__(self):
        self.links = {}

    def set_links(self, links):
        self.links = links

    def measure_links(self, pairs):
        return {pair: self.links.get(pair, HEALTHY) for pair in pairs}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(pairs, shapes), max_size=5), st.randoms(use_true_random=False))
def test_undoing_a_fault_leaves_what_the_others_alone_would_make(faults, random):
    links, in_force = LinkShares(wires := Wires()), dict(enumerate(faults))
    for owner, fault in in_force.items():
        links.set(owner, *fault)
    for owner in random.sample(list(in_force), len(in_force)):
        links.set(owner, [], in_force.pop(owner)[1])
        afresh = LinkShares(other := Wires())
        for rest, fault in in_force.items():
            afresh.set(rest, *fault)
        assert wires.links == other.links
    assert wires.links == {}


def test_how_faults_add_up():
    faults = [Link("reset"), Link("drop"), Link(delay=1, rate=9), Link(delay=2, rate=4)]
    assert summed(faults) == Link("drop", 3, 0, 4)


def test_out_hits_only_the_connections_that_the_near_side_opens():
    assert pairs_between(["a"], NODES, "out") == [("a", "b"), ("a", "c")]
    assert pairs_between(["a"], ["b"], "in") == [("b", "a")]


def test_a_fault_or_an_undo_that_does_not_measure_as_told_is_an_error():
    links = LinkShares(wires := Wires())
    links.set(1, [("a", "b")], Link("drop"))
    wires.set_links = lambda links: None
    with pytest.raises(ClusterError, match="from a to b"):
        links.set(1, [], Link("drop"))
    with pytest.raises(ClusterError, match="from b to a"):
        links.set(2, [("b", "a")], Link("drop"))
