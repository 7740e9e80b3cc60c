"""Whatever reads fail and hazards come, no defect passes and no correct cluster is blamed."""

import heapq
import os
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chaos.cluster.base import Output
from chaos.history import events as e
from chaos.spec.promises import Waiver
from chaos.store.stored import StoredRun
from tests.checks.story import judge_history
from tests.fake.hazards import random_hazards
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


@settings(quick, max_examples=15)
@given(seed=seeds)
def test_correct_cluster_is_not_blamed_for_a_hazard(seed):
    assert soak_of_the_correct_cluster(seed, hazards=True).findings == []


@pytest.mark.parametrize("defect", LASTING)
def test_lasting_defect_never_passes_among_hazards(defect):
    assert provoked([defect], meanwhile=random_hazards(defect)).verdict != "pass"


@cache
def recorded(defect):
    with tempfile.TemporaryDirectory() as folder:
        how = {"defects": [defect], "workload": {"rate": "0/s"}, "linger": 30}
        stored = StoredRun(Path(run(Path(folder), PROVOCATION, **how).path))
        return stored.scenario, list(stored.events())


@st.composite
def hazards(draw):
    """The events of one hazard, which may come again and again."""
    kind, events = draw(st.sampled_from(["overload", "stall", "service"])), []
    first, seconds = draw(st.integers(3, 120)), draw(st.sampled_from([1.1, 2.5, 10, 60]))
    for start in range(first, first + draw(st.sampled_from([1, 30, 200])), int(seconds) + 2):
        end = start + seconds
        if kind == "overload":
            events += [e.Overloaded(20, t=start + 1 + each) for each in range(int(seconds))]
        elif kind == "stall":
            events.append(e.Stalled(seconds, "the harness slept", t=end))
        else:
            events += [e.ServiceExited("store", 1, t=start), e.ServiceStarted("store", t=end)]
    return events


@settings(quick, max_examples=500 if os.environ.get("FULL") else 30)
@given(
    defect=st.sampled_from(["none", *LASTING]),
    added=st.lists(hazards(), min_size=1, max_size=3),
    most=st.sampled_from([0, 1, 999]),
)
def test_adding_a_hazard_never_turns_a_fail_into_a_pass_or_a_pass_into_a_fail(defect, added, most):
    scenario, history = recorded(defect)
    scenario = scenario.changed(waivers=[Waiver("*", "Known", at_most=most)] if most else [])
    with_hazards = heapq.merge(history, *added, key=lambda event: event.t)
    before, after = judge_history(scenario, history), judge_history(scenario, with_hazards)
    assert after.verdict in (before.verdict, "inconclusive")
    # Nothing that was a finding goes unmentioned, and nothing becomes one.
    found, mentioned = ({x.signature for x in each.findings} for each in (before, after))
    assert mentioned <= found
    assert found <= mentioned | {x.signature for x in after.doubt_details + after.waived_doubts}
