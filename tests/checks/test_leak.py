import pytest

from chaos.history import events as e
from tests.checks.story import (
    at,
    heal,
    kill,
    leads,
    partition,
    polls,
    quiet_point,
    reads,
    rebuild,
    story,
    tasks,
)


def pool(**frames):
    return tasks("scheduler", pool=frames)


def points(*dumps, **experiment):
    return story(*(quiet_point(n * 5 + 1, each) for n, each in enumerate(dumps)), **experiment)


def test_group_that_rises_twice_leaks():
    (finding,) = points(pool(get=2), pool(get=3), pool(get=3), pool(get=5)).findings
    assert finding.signature == "leak on scheduler: pool, parked in get"
    assert finding.evidence["counts"] == [2, 3, 5]


def test_pool_may_grow_once_or_go_up_and_down():
    for counts in ([2, 8, 8, 8], [2, 3, 2, 3, 2, 3]):
        history = points(*(pool(get=count) for count in counts))
        assert (history.is_quiet, history.status("leak")) == (True, "pass")


def test_group_that_only_regains_its_first_size_has_not_leaked():
    regained = [pool(get=count) for count in (18, 1, 11, 15, 18)]
    assert points(*regained).result.verdict == "pass"
    assert points(*regained, pool(get=19)).subjects("leak") == ["tasks pool"]
    assert points(*regained[:3], pool(get=11, notify=1)).subjects("leak") == ["tasks pool"]


@pytest.mark.parametrize(
    "counts",
    [(8, 1, 2, 3), (8, 1, 2, 3, 4, 5, 6), (8, 1, 2, 3, 3, 3), (30, 1, 20), (5, 1, 2, 3, 4, 5)],
)
def test_climb_within_the_first_size_is_a_doubt(counts):
    history = points(*(pool(get=count) for count in counts))
    (doubt,) = history.doubts
    assert f"to {counts[-1]}, parked in get; it had {counts[0]} at first" in doubt
    assert (history.findings, history.result.verdict) == ([], "inconclusive")


@pytest.mark.parametrize("counts", [(8, 1, 2, 3, 1), (5, 1, 2, 3, 4, 5, 5)])
def test_that_doubt_is_dropped_if_the_group_falls_or_stays_at_its_first_size(counts):
    assert points(*(pool(get=count) for count in counts)).result.verdict == "pass"


def test_that_doubt_outlives_a_restart_and_a_rebuild():
    climb = [quiet_point(1 + 5 * n, pool(get=count)) for n, count in enumerate((8, 1, 2, 3))]
    for change in ((kill("scheduler"), heal()), (rebuild(),)):
        history = story(*climb, at(21, *change), quiet_point(25, pool(get=1)))
        assert any("rose from 1 to 2 to 3" in doubt for doubt in history.doubts)


def test_allowance_or_a_waiver_answers_that_doubt():
    climb = [pool(get=count) for count in (8, 1, 2, 3)]
    allow = {"leak": {"allow": {"pool": {"at_most": 8, "reason": "A bounded pool"}}}}
    waivers = [{"match": "leak on scheduler: pool, parked in get", "reason": "Known"}]
    assert points(*climb, checks=allow).result.verdict == "pass"
    assert points(*climb, waivers=waivers).result.verdict == "pass"


def test_leak_below_the_first_size_shows_in_a_frame_that_the_group_lacked_then():
    leaking = [pool(get=1, notify=count) for count in (1, 5, 10)]
    assert points(pool(get=18), *leaking).subjects("leak") == ["tasks pool"]


def test_first_size_as_leader_excuses_no_leak_as_follower():
    def rest(second, count):
        return quiet_point(second, tasks("controller", pool={"get": count}))

    rests = [rest(10 + 5 * n, count) for n, count in enumerate((1, 5, 9))]
    history = story(rest(1, 50), at(6, leads("backup"), backup={}), *rests)
    assert history.subjects("leak") == ["tasks pool"]


def promoted(*later, between=()):
    first = quiet_point(1, tasks("backup", watches={"read": 18}))
    rests = [quiet_point(10 + 5 * n, tasks("backup", watches=x)) for n, x in enumerate(later)]
    return story(first, at(5, *between), at(6, leads("backup"), backup={}), *rests)


def test_new_leader_may_regain_what_it_had_as_follower():
    regained = [{"read": count} for count in (16, 17, 18)]
    history = promoted(*regained)
    assert (history.is_quiet, history.status("leak")) == (True, "pass")
    assert promoted(*regained, {"read": 19}).subjects("leak") == ["tasks watches"]
    assert promoted({"read": 16}, {"read": 16, "notify": 1}).subjects("leak") == ["tasks watches"]


@pytest.mark.parametrize(
    ("starts_at", "meanwhile", "later", "leaks"),
    [(14, (), 1, False), (14, (), 10, True), (20, (), 1, True), (14, ("fault",), 1, True)],
)
def test_new_leader_may_start_a_service_after_its_first_quiet_point(
    starts_at, meanwhile, later, leaks
):
    def dump(rescuers=0):
        rescuer = {"rescuer": {"tick": rescuers}} if rescuers else {}
        return tasks("backup", api={"accept": 1}, **rescuer)

    history = story(
        quiet_point(1, dump()),
        at(6, leads("backup"), backup={}),
        quiet_point(8, dump()),
        at(12, *(partition("scheduler") for _ in meanwhile)),
        at(13, *(heal() for _ in meanwhile)),
        at(starts_at, dump(1)),
        quiet_point(30, dump(later)),
    )
    assert history.subjects("leak") == ["tasks rescuer"] * leaks


def test_leak_of_a_deposal_is_no_size_to_regain():
    def rest(second, **frames):
        return quiet_point(second, tasks("controller", watches={"read": 2} | frames))

    deposed, elected = (at(s, leads(x), backup={}) for s, x in ((6, "backup"), (16, "controller")))
    history = story(rest(1), deposed, rest(10, stuck=5), elected, rest(20, stuck=5))
    assert history.subjects("leak") == ["tasks watches"]


def test_size_as_follower_excuses_nothing_after_a_restart():
    regained = [{"read": count} for count in (16, 17, 18)]
    history = promoted(*regained, between=(kill("backup"), heal()))
    assert history.subjects("leak") == ["tasks watches"]


def test_group_that_rises_tenfold_at_once_leaks():
    assert points(pool(get=2), pool(get=19)).is_quiet
    assert points(pool(get=2), pool(get=20)).subjects("leak") == ["tasks pool"]


def test_one_extra_task_parked_somewhere_new_leaks():
    assert points(pool(get=2), pool(get=2, notify=1)).signatures == [
        "leak on scheduler: pool, parked in notify"
    ]


def test_task_that_only_moves_is_no_leak():
    assert points(pool(get=2), pool(get=1, notify=1)).is_quiet


def test_task_gained_is_not_cancelled_by_another_lost():
    history = points(
        tasks("scheduler", pool={"get": 1}, agent={"sleep": 1}),
        tasks("scheduler", pool={"get": 1, "notify": 1}),
    )
    assert history.subjects("leak") == ["tasks pool"]


def test_task_that_ends_during_the_quiet_point_is_no_leak():
    history = story(
        quiet_point(1, pool(get=2)), quiet_point(6, pool(get=2, notify=1)), at(8, pool(get=2))
    )
    assert history.is_quiet


def test_tasks_under_load_do_not_count():
    history = story(
        quiet_point(1, pool(get=2)), at(5, pool(get=50, busy=9)), quiet_point(9, pool(get=2))
    )
    assert history.is_quiet


def after(*change, **groups):
    return story(
        quiet_point(1, tasks("backup", pool={"get": 1})),
        at(5, *change),
        quiet_point(7, tasks("backup", **groups)),
    )


def test_roles_are_not_compared_with_each_other():
    history = after(leads("backup"), pool={"get": 1, "serve": 4})
    assert history.is_quiet
    assert "backup" in history.result.checks["leak"].note


def test_restarted_process_may_have_other_pools_but_no_task_parked_somewhere_new():
    restart = kill("backup"), heal()
    assert after(*restart, pool={"get": 20}, restorer={"wait": 1}).is_quiet
    assert after(*restart, pool={"get": 1, "notify": 1}).signatures == [
        "leak on controllers: pool, parked in notify"
    ]


def test_one_quiet_point_compares_nothing():
    result = points(pool(get=2)).result.checks["leak"]
    assert result.status == "not exercised"
    assert result.note == "not compared: controller, backup, scheduler"


def test_failed_dumps_are_not_empty_dumps():
    history = story(
        quiet_point(1, pool(get=2), reads("scheduler", "failed", "tasks")),
        quiet_point(5, reads("scheduler", "ok", "tasks")),
    )
    assert history.is_quiet
    assert history.result.checks["leak"].note == "not compared: scheduler"


def test_target_may_allow_a_group_so_many_tasks():
    allow = {"leak": {"allow": {"po*": {"at_most": 4, "reason": "A bounded pool"}}}}
    assert points(pool(get=2), pool(get=3), pool(get=4), checks=allow).is_quiet
    assert points(pool(get=2), pool(get=3), pool(get=5), checks=allow).status("leak") == "fail"


def test_suspect_keeps_the_quiet_point_open_for_the_grace():
    def undecided(until):
        suspect = at(6, pool(get=2, notify=1), e.QuietBegan())
        history = story(quiet_point(1, pool(get=2)), suspect, polls(until), ends=False)
        return list(history.judge.suspicions())

    assert undecided(12) == ["on scheduler the tasks of pool rose from 2 to 3, parked in notify"]
    assert undecided(17) == []


def under_faults(*counts, rest):
    faults = [
        at(6 + 3 * n, partition("backup")) + at(7 + 3 * n, heal(), pool(get=count))
        for n, count in enumerate(counts)
    ]
    return story(quiet_point(1, pool(get=4)), *faults, quiet_point(40, pool(get=rest)))


def test_one_task_lost_in_each_of_several_faults_leaks():
    (finding,) = under_faults(5, 6, 7, 8, rest=8).findings
    assert finding.signature == "leak on scheduler: pool, parked in get"
    assert finding.evidence["counts"] == [4, 5, 6, 8]


def test_group_may_regain_its_first_size_across_faults_too():
    def regains(last):
        faults = [
            at(11 + 3 * n, partition("backup")) + at(12 + 3 * n, heal(), pool(get=count))
            for n, count in enumerate((6, 11, 15, 18))
        ]
        rests = quiet_point(1, pool(get=18)), quiet_point(6, pool(get=1))
        return story(*rests, *faults, quiet_point(40, pool(get=last)))

    assert regains(18).result.verdict == "pass"
    assert regains(19).subjects("leak") == ["tasks pool"]


def test_pool_may_fill_once_under_faults_or_climb_back_or_drain():
    assert under_faults(8, 8, 8, 8, rest=8).is_quiet
    assert under_faults(0, 1, 2, 3, rest=4).is_quiet
    assert under_faults(5, 6, 7, 8, rest=4).is_quiet


def test_task_lost_with_each_term_leaks_though_the_role_keeps_changing():
    terms = [
        at(6 + 6 * n, partition("backup"), leads("backup"), backup={})
        + at(8 + 6 * n, heal(), leads("controller"), tasks("controller", pool={"get": 2 + n}))
        for n in range(4)
    ]
    history = story(quiet_point(1, tasks("controller", pool={"get": 1})), *terms, quiet_point(40))
    assert history.subjects("leak") == ["tasks pool"]


def test_task_lost_with_each_term_leaks_though_each_term_has_one_quiet_point():
    terms = [
        at(6 + 12 * n, partition("backup"), leads("backup"), backup={})
        + at(8 + 12 * n, heal(), leads("controller"), tasks("controller", pool={"get": 2 + n}))
        + quiet_point(11 + 12 * n)
        for n in range(3)
    ]
    history = story(quiet_point(1, tasks("controller", pool={"get": 1})), *terms)
    assert history.subjects("leak") == ["tasks pool"]


def test_first_quiet_point_waits_while_new_groups_keep_appearing():
    def services(*names):
        return tasks("scheduler", **{name: {"wait": 1} for name in names})

    def suspicions(*moments, until):
        moments = at(0, services("a")), at(1, e.QuietBegan()), *moments
        return list(story(*moments, polls(until), ends=False).judge.suspicions())

    starts = at(2, services("a", "b")) + at(3, services("a", "b", "c"))
    assert suspicions(until=4) == []
    assert suspicions(starts, until=4) == ["scheduler is still starting new tasks"]
    assert suspicions(starts, until=6) == []
    rests = at(1, e.QuietBegan()) + at(5, e.QuietEnded()) + quiet_point(10)
    assert story(at(0, services("a")), starts, rests).is_quiet
