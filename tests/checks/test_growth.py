import pytest

from chaos.history.events import RoundBegan
from tests.checks.story import at, heal, kill, metrics, partition, quiet_point, story, submit, usage

THREE_ROUNDS = {"growth": {"rounds": 3, "metrics": ["queue_*"]}}
SLOW_LEAK = [100 + 3 * n for n in range(40)]


def rounds(reading, name, values, *others):
    points = [
        quiet_point(n * 3 + 1, reading("scheduler", **{name: value}), dumps=1)
        for n, value in enumerate(values)
    ]
    return story(*points, *others, checks=THREE_ROUNDS)


def test_descriptors_that_rise_in_every_round_grow():
    (finding,) = rounds(usage, "descriptors", [10, 11, 12, 13]).findings
    assert finding.signature == "growth on scheduler: descriptors keeps rising"
    assert finding.evidence["counts"] == [10, 11, 12, 13]


def test_plateau_or_a_fall_breaks_the_run():
    assert rounds(usage, "descriptors", [10, 11, 12, 12, 13, 14, 9, 15]).is_quiet


def test_memory_must_also_rise_by_a_real_share():
    assert rounds(usage, "memory", [100, 101, 102, 103]).is_quiet
    assert rounds(usage, "memory", [100, 110, 120, 130]).status("growth") == "fail"


@pytest.mark.parametrize(("name", "status"), [("memory", "not exercised"), ("descriptors", "fail")])
def test_a_pool_may_fill_slowly_in_rounds_with_no_workload(name, status):
    unloaded = at(0, RoundBegan(1, probing=True, unloaded=True))
    assert rounds(usage, name, [160, 450, 590, 730], unloaded).status("growth") == status


def test_one_jump_after_a_creep_is_no_steady_rise():
    assert rounds(usage, "memory", [100, 100.5, 101, 186]).is_quiet
    assert rounds(usage, "memory", [100, 105, 110, 186]).status("growth") == "fail"


def test_cold_start_that_ends_in_a_creep_is_no_leak_but_hides_none():
    assert rounds(usage, "memory", [32, 58, 70, 71.7, 72.9, 73.8]).is_quiet
    assert rounds(usage, "memory", [32, 70, 75, 80]).status("growth") == "fail"


def jobs(step, count):
    names = [f"j{step}x{n}" for n in range(count)]
    return at(step * 6 - 3, *map(submit, names), both=dict.fromkeys(names, "succeeded"))


def faults(step, count):
    return at(step * 6 - 3, *(partition("backup") for _ in range(count)), heal())


def after_work(work, amounts, values, name="memory"):
    points = [
        quiet_point(n * 6 + 1, usage("scheduler", **{name: value}), dumps=1)
        for n, value in enumerate(values)
    ]
    return story(*points, *(work(n + 1, amount) for n, amount in enumerate(amounts)))


@pytest.mark.parametrize("work", [jobs, faults])
def test_light_last_step_hides_no_leak_and_makes_none_of_a_cold_start(work):
    amounts = [10, 10, 10, 10, 1]
    assert after_work(work, amounts, [20, 26, 32, 38, 44, 44.6]).status("growth") == "fail"
    assert after_work(work, amounts, [32, 58, 70, 71.7, 72.9, 73]).result.verdict == "pass"


@pytest.mark.parametrize("work", [jobs, faults])
def test_only_a_plateau_after_real_work_breaks_the_run(work):
    values = [10, 11, 12, 12, 13, 14, 15]
    assert after_work(work, [5, 5, 0, 5, 5, 5], values, "descriptors").status("growth") == "fail"
    assert after_work(work, [5] * 6, values, "descriptors").status("growth") == "pass"


def test_rise_with_nearly_all_its_work_at_the_start_is_a_doubt():
    history = after_work(jobs, [30, 1, 1, 1, 1], [20, 50, 51, 52, 53, 54])
    assert (history.findings, history.result.verdict) == ([], "inconclusive")
    assert "to tell a leak from a warm-up" in history.doubts[0]


def test_slow_leak_adds_up_over_a_long_climb():
    (finding,) = rounds(usage, "memory", SLOW_LEAK).findings
    assert "rose through its last 20 settles, from 160 to 205" in finding.summary


def test_dips_do_not_hide_a_slow_leak():
    values = [100 + 4 * n - 9 * (n % 4 == 3) for n in range(40)]
    assert rounds(usage, "memory", values).status("growth") == "fail"


def test_restart_does_not_hide_a_slow_leak():
    restart = at(len(SLOW_LEAK) * 3, kill("scheduler"), heal())
    assert rounds(usage, "memory", [*SLOW_LEAK, 100, 100], restart).status("growth") == "fail"


@pytest.mark.parametrize("full_at", [25, 30, 35])
def test_cache_that_fills_and_then_only_creeps_is_no_leak(full_at):
    values = [100 + 6 * min(n, full_at) + n / 100 for n in range(48)]
    assert rounds(usage, "memory", values).is_quiet


def test_long_warm_up_that_levels_off_is_no_leak():
    assert rounds(usage, "memory", [150 - 50 * 0.85**n for n in range(30)]).is_quiet


def test_only_the_named_metrics_must_stay_level():
    assert rounds(metrics, "requests_total", [1, 2, 3, 4]).signatures == []
    assert rounds(metrics, 'queue_depth{shard="7"}', [1, 2, 3, 4]).signatures == [
        "growth on scheduler: queue_depth keeps rising"
    ]


def test_restart_begins_a_new_series():
    restart = at(6, kill("scheduler"), heal())
    assert rounds(usage, "descriptors", [10, 11, 12, 13], restart).signatures == []


def test_too_few_rounds_are_a_doubt_where_the_experiment_names_the_check():
    assert rounds(usage, "descriptors", [10, 11, 12]).doubts == [
        "the check growth is named by the experiment, but had nothing to judge"
    ]


def test_round_with_a_fault_and_no_jobs_is_no_plateau():
    def work(step, count):
        return jobs(step, count) + faults(step, 1)

    history = after_work(work, [5, 5, 0, 5, 5, 5], [10, 11, 12, 12, 13, 14, 15], "descriptors")
    assert history.status("growth") == "fail"
