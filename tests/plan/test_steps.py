import json

from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.plan.planner import make_plan
from chaos.plan.timeline import Plan, least_seconds
from chaos.spec import steps as s
from chaos.spec.bind import build
from chaos.spec.dump import to_data
from chaos.spec.lint_steps import expanded_size
from chaos.spec.units import Count, Duration
from tests.plan.scenarios import scenario

seeded = settings(max_examples=50, derandomize=True, database=None, deadline=None)
seeds = st.integers(0, 2**32)
spans = st.builds(
    lambda low, more: f"{low}ms..{low + more}ms", st.integers(1, 9999), st.integers(0, 9999)
)
selectors = st.sampled_from(["leader", "any", ["backup", "scheduler"], {"any": "controllers"}])
simple_steps = st.one_of(
    st.sampled_from(["settle", "heal", {"do": "restart-services"}, {"submit": "1..3"}]),
    st.builds(lambda span: {"sleep": span}, spans),
    st.builds(lambda span: {"wait": {"log": "a: [b]", "timeout": span}}, spans),
    st.builds(lambda n, span: {"kill": {"nodes": n, "for": span}}, selectors, spans),
    st.builds(lambda n, span: {"latency": {"nodes": n, "delay": span}}, selectors, spans),
)
any_steps = st.recursive(
    st.lists(simple_steps, min_size=1, max_size=3),
    lambda inner: st.one_of(
        st.builds(lambda a, b: [*a, {"repeat": {"times": "1..3", "steps": b}}], inner, inner),
        st.builds(lambda a, b: [{"parallel": [a, b]}], inner, inner),
    ),
    max_leaves=4,
)


def planned(steps, seed):
    return make_plan(scenario(steps=steps), seed).steps


@seeded
@given(any_steps, seeds)
def test_plan_has_no_repeat_and_no_range_left(steps, seed):
    source = scenario(steps=steps)
    every_step = make_plan(source, seed).every_step()
    assert len(every_step) <= expanded_size(source.experiment.steps)
    for step in every_step:
        assert not isinstance(step, s.Repeat)
        assert getattr(step, "draw", 0) is not None
        for name in step.__struct_fields__:
            if isinstance(amount := getattr(step, name), Duration | Count):
                assert amount.low == amount.high


@seeded
@given(any_steps, seeds)
def test_planning_leaves_the_experiment_as_it_was_and_repeats_itself(steps, seed):
    source = scenario(steps=steps)
    assert make_plan(source, seed) == make_plan(source, seed)
    assert source == scenario(steps=steps)


@seeded
@given(any_steps, seeds)
def test_stored_plan_reads_back_and_plans_as_itself(steps, seed):
    plan = make_plan(scenario(steps=steps), seed)
    assert build(Plan, json.loads(json.dumps(to_data(plan)))) == plan
    assert planned(to_data(plan.steps), seed + 1) == plan.steps


@seeded
@given(st.lists(simple_steps, min_size=2, max_size=8, unique_by=str), seeds, st.data())
def test_dropping_a_step_leaves_the_draws_of_the_others(steps, seed, data):
    index = data.draw(st.integers(0, len(steps) - 1))
    whole = planned(steps, seed)
    del steps[index], whole[index]
    assert planned(steps, seed) == whole


def test_dropping_a_step_from_a_repeat_leaves_the_count_and_the_other_draws():
    def repeated(*steps):
        return planned([{"repeat": {"times": "3..9", "steps": steps}}], 5)

    sleep = {"sleep": "1s..9s"}
    assert repeated(sleep, {"kill": "any"})[::2] == repeated(sleep)


@seeded
@given(spans, seeds)
def test_draw_is_within_its_range(span, seed):
    (sleep,), bounds = planned([{"sleep": span}], seed), Duration.parse(span)
    assert bounds.low <= sleep.for_.low <= bounds.high


def test_each_seed_and_each_pass_of_a_repeat_draws_afresh():
    steps = [{"repeat": {"times": 5, "steps": [{"sleep": "1s..1h"}]}}]
    assert len({step.for_ for seed in range(4) for step in planned(steps, seed)}) == 20


def test_range_of_counts_includes_both_ends():
    assert {planned([{"submit": "1..3"}], seed)[0].count.low for seed in range(30)} == {1, 2, 3}


def test_roles_and_runtimes_stay_open():
    kill, submit = planned([{"kill": "leader"}, {"submit": {"runtime": "1s..2s"}}], 1)
    assert (kill.nodes, str(submit.runtime)) == ("leader", "1s..2s")


def test_parallel_takes_as_long_as_its_longest_branch():
    branches = [[{"sleep": 1}, {"kill": {"nodes": "any", "for": 3}}], [{"sleep": 2}]]
    steps = [{"parallel": branches}, {"wait": {"leader": "changed"}}, {"sleep": 10}]
    assert least_seconds(planned(steps, 1)) == 14
