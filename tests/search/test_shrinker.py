"""The passes, against bugs that are plain functions of the steps."""

from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.checks.judging.verdict import as_a_series
from chaos.history.result import FaultResult, Finding
from chaos.search.edits import fault_count
from chaos.search.reproduction import Quorum, Reproduction
from chaos.search.series import decisive
from chaos.search.shrink import StartingPoint, shrink
from chaos.search.suspects import single_faults, whole_rounds
from chaos.search.trial import stand_in
from chaos.spec import steps as s
from chaos.spec.dump import in_words
from chaos.spec.units import Count, Duration
from chaos.spec.workload import Workload

seconds = st.integers(1, 20).map(Duration.of)
leaves = st.one_of(
    st.builds(s.Sleep, seconds),
    st.just(s.Settle()),
    *(st.builds(kind, nodes=st.sampled_from("abc"), for_=seconds) for kind in (s.Kill, s.Pause)),
)
trees = st.recursive(
    st.lists(leaves, max_size=4),
    lambda inner: st.lists(
        leaves
        | st.builds(s.Repeat, st.integers(1, 9).map(Count.of), inner)
        | st.builds(s.Parallel, st.lists(inner, min_size=1, max_size=3)),
        max_size=4,
    ),
    max_leaves=12,
)


def shrunk(steps, shows):
    saved = []
    inquiry = shrink([StartingPoint("", [steps], Quorum(1, 1))], Workload(), saved.append)
    reproduction = Reproduction(inquiry, lambda candidate: None)
    while attempt := reproduction.upcoming():
        reproduction.begin(attempt)
        reproduction.note(attempt, "hit" if shows(attempt.candidate) else "miss")
    assert (reproduction.question, all(map(shows, saved))) == (None, True)
    return saved[-1] if saved else None


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(trees, trees, trees)
def test_only_the_faults_that_the_bug_needs_are_left(before, between, after):
    cut = s.Partition(nodes="x", for_=Duration.of(20))
    steps = [*before, s.Parallel([[cut], between]), s.Restart(nodes="y"), *after]

    def shows(candidate):
        found = list(s.walk(candidate.steps))
        long_cut = any(isinstance(each, s.Partition) and each.for_.low >= 4 for each in found)
        return long_cut and any(isinstance(each, s.Restart) for each in found)

    best = shrunk(steps, shows)
    assert list(map(in_words, best.steps)) == ["partition: {nodes: x, for: 4.3s}", "restart: y"]
    assert best.workload.rate == 0


def test_a_race_keeps_its_repeat_and_its_workload():
    def shows(candidate):
        step = candidate.steps[0]
        often = isinstance(step, s.Repeat) and step.times.low >= 5
        return often and fault_count([step]) and candidate.workload.rate

    best = shrunk([s.Repeat(Count.of(20), [s.Restart(nodes="a"), s.Kill(nodes="b")])], shows)
    assert (best.steps[0].times.low, fault_count(best.steps), best.workload.rate) == (5, 1, 1)


def test_what_never_shows_gives_nothing():
    assert shrunk([s.Restart(nodes="a")], lambda candidate: False) is None


def soak_with(*faults):
    result = stand_in("soak", "", 1)
    for kind, at, number, body in faults:
        step = {kind: {"nodes": "any", "draw": 1, "optional": True} | body}
        roles = {"b": "leader"}
        result.faults.append(FaultResult(kind, ["b"], at, None, True, [], roles, step, number))
    return result, Finding("crash", "b", "", 1, 50, "", "", since=47, round=2)


def test_suspects_are_what_really_happened_nearest_first():
    result, finding = soak_with(
        ("restart", 5, 1, {}),
        ("pause", 40, 2, {"for": "4.234s"}),
        ("kill", 41, 2, {}),
        ("pause", 45, 2, {"for": "1s"}),
        ("stop", 60, 3, {}),
    )
    assert [
        list(map(in_words, steps[0].steps[1:])) for steps in single_faults(result, finding)
    ] == [
        ["pause: {nodes: leader, for: 4.2s}", "settle"],
        ["kill: leader", "settle", "start"],
    ]
    assert [fault_count(steps) for steps in whole_rounds(result, finding)] == [3, 4]


def test_one_hit_meets_expect_but_excuses_no_surprise():
    def run(status, missing=(), surprises=()):
        result = stand_in("known", "", status)
        result.expect, result.expected = ["leak"], not status
        result.doubt_details = []
        result.missing, result.surprises = list(missing), list(surprises)
        return result

    hit, miss = run(0), run(1, ["leak"])
    surprise = run(1, ["leak"], ["crash"])
    assert [each.exit for each in as_a_series([hit, miss, surprise])] == [0, 0, 1]
    assert [each.exit for each in as_a_series([miss, miss])] == [1, 1]
    assert decisive(as_a_series([miss, hit])) is hit
    assert decisive(as_a_series([miss, hit, surprise])) is surprise
