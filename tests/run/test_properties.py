"""Whatever reads fail, a lasting defect never passes, and a correct cluster is never blamed."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chaos.cluster.base import Output
from tests.fake.runs import now_and_then, run, soak_of_the_correct_cluster

LASTING = {
    "stuck": "stuck-running",
    "phantom": "outcome",
    "swallows": "outcome",
    "never-kills": "outcome",
    "late-rerun": "outcome",
    "starves": "progress",
    "no-agent": "vanished-task",
    "stays-down": "recovery",
    "overcommits": "over-commit",
    "failover-fails": "continuity",
    "failover-restarts": "continuity",
    "failover-forgets": "lost-job",
    "failover-leaks": "leak",
    "ignores-cancel": "operations",
    "split-brain": "single-leader",
}
# Steps that bring each of those about, and that do not depend on any read.
PROVOCATION = [
    {"submit": {"nodes": "c1", "count": 6, "runtime": 18}},
    {"submit": {"nodes": "c1", "fail": True, "runtime": 1}},
    {"sleep": 8},
    *(
        step
        for node in ("c1", "c2") * 2
        for step in ({"kill": {"nodes": node, "for": 2}}, {"sleep": 2})
    ),
    {"submit": {"nodes": "c1", "runtime": 60, "as": "long"}},
    {"sleep": 6},
    {"do": {"operation": "cancel", "nodes": "c1", "job": "long"}},
    {"sleep": 6},
    {"partition": {"nodes": "w2", "for": 4}},
    {"submit": {"nodes": "c1", "count": 20, "runtime": 25}},
]
NODES, TOPICS = ["c1", "c2", "w1", "w2"], ["leader", "jobs", "workers", "tasks"]
quick = settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate])
seeds = st.integers(0, 10**6)


@st.composite
def failing_reads(draw):
    """Some at random, some in a rhythm, and some all through a spell; failed or unreadable."""
    by_chance = now_and_then(draw(st.sampled_from([0, 0.05, 0.2])), draw(seeds))
    spell = st.tuples(
        st.sampled_from(NODES),
        st.sampled_from(TOPICS),
        st.integers(5, 50),
        st.sampled_from([2, 10, 999]),
        st.integers(1, 4),
    )
    spells = draw(st.lists(spell, max_size=3))
    reply = draw(st.sampled_from([True, Output(0, b"<html>", b"")]))

    def fails(node, topic, now):
        planned = any(
            (node, topic) == (who, what) and start < now < start + length and int(now) % every == 0
            for who, what, start, length, every in spells
        )
        return (planned or by_chance(node, topic, now)) and reply

    return fails


def provoked(defects, **how):
    with tempfile.TemporaryDirectory() as folder:
        return run(
            Path(folder), PROVOCATION, defects=defects, workload={"rate": "0/s"}, linger=30, **how
        )


def test_correct_cluster_passes_the_provocation():
    assert provoked([]).verdict == "pass"


@pytest.mark.parametrize("defect", LASTING)
def test_defect_is_caught_by_its_check(defect):
    assert LASTING[defect] in {finding.check for finding in provoked([defect]).findings}


@pytest.mark.parametrize("defect", LASTING)
@settings(quick, max_examples=4)
@given(fails=failing_reads(), seed=seeds)
def test_lasting_defect_never_passes_whatever_reads_fail(defect, fails, seed):
    assert provoked([defect], fails=fails, seed=seed).verdict != "pass"


@settings(quick, max_examples=25)
@given(seed=seeds)
def test_correct_cluster_is_never_blamed(seed):
    result = soak_of_the_correct_cluster(seed)
    assert result.findings == []
    assert [each for each in result.doubt_details if each.kind != "fault"] == []
