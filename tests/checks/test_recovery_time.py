"""How long recovery took, and the limits on that."""

import pytest

from chaos.history import events as e
from tests.checks.story import at, heal, kill, partition, pause, polls, rebuild, story, submit


def leads(node):
    def happen(world):
        world.leaders = {node}
        world.views[node] = world.views.get("controller", {})

    return happen


def failover(start, *, leader, job, back=20):
    """The other times count from the kill."""
    return [
        at(start, kill("controller"), submit(f"j{start}", node="backup", runtime=0)),
        at(start + leader, leads("backup")),
        at(start + job, backup={f"j{start}": "succeeded"}),
        at(start + back, heal(), controller={f"j{start}": "succeeded"}),
    ]


def times(told, kind):
    return {name: round(each.median) for name, each in told.result.recovery[kind].items()}


def limited(**limits):
    return {"checks": {"recovery-time": limits}}


def test_a_tolerated_fault_is_timed_from_its_start_and_clean_from_its_end():
    told = story(*failover(2, leader=3, job=4), polls(25))
    assert times(told, "kill") == {"leader": 3, "job": 4, "clean": 0}
    assert told.status("recovery-time") == "not applicable"


def test_any_other_is_timed_from_its_end_until_its_symptoms_are_gone():
    told = story(
        at(1, submit("1"), both={"1": "running"}),
        at(2, partition("scheduler")),
        at(3, controller={"1": "pending"}),
        at(30, heal(), submit("2", runtime=0)),
        at(32, both={"2": "succeeded"}),
        at(33, both={"1": "succeeded"}),
    )
    assert times(told, "partition") == {"job": 2, "clean": 3}


def test_the_median_and_the_worst_are_of_one_kind_of_fault():
    def cut(start, seconds):
        job = str(start)
        return [
            at(start, partition("scheduler")),
            at(start + 1, heal(), submit(job), controller={job: "pending"}),
            at(start + 1 + seconds, both={job: "succeeded"}),
        ]

    told = story(*cut(1, 1), *cut(11, 4), *cut(21, 2))
    job = told.result.recovery["partition"]["job"]
    assert (job.count, round(job.median), round(job.worst), round(job.worst_at)) == (3, 2, 4, 11)


def test_faults_that_run_into_each_other_are_no_sample_of_either():
    told = story(at(1, partition("scheduler")), at(2, pause("backup")), at(4, heal()), polls(6))
    assert list(told.result.recovery) == ["several faults"]


def test_a_fault_that_did_nothing_is_not_timed():
    told = story(at(1, partition("scheduler", idle=True)), at(2, heal()), polls(4))
    assert told.result.recovery == {}


def test_neither_time_with_no_job_for_it_nor_the_jobs_runtime_counts():
    told = story(
        at(1, partition("scheduler")),
        at(2, heal()),
        at(40, submit("1", runtime=30), both={"1": "running"}),
        at(71, both={"1": "succeeded"}),
        **limited(job="5s"),
    )
    assert (told.findings, told.status("recovery-time")) == ([], "pass")


def test_a_cluster_that_is_given_up_never_came_clean():
    told = story(
        at(1, both={"1": "running"}),
        at(2, partition("scheduler"), controller={"1": "pending"}),
        at(3, heal()),
        at(20, rebuild()),
    )
    clean = told.result.recovery["partition"]["clean"]
    assert (clean.count, clean.median, clean.unreached) == (0, None, 1)


HEALED = at(1, both={"1": "running"}) + at(2, partition("scheduler")) + at(3, heal())
RELAPSE, MENDED = at(6, controller={"1": "pending"}), {"scheduler": {"1": "pending"}}
GIVEN_UP = at(8, e.Doubted("a settle ran out of time", "wait", step="settle"))


@pytest.mark.parametrize(
    ("later", "seconds", "judged"),
    [
        (RELAPSE, None, ("fail", False)),
        (RELAPSE + at(15, **MENDED), 12, ("fail", False)),
        (RELAPSE + at(8, **MENDED), 0, ("pass", False)),
        (GIVEN_UP, None, ("pass", True)),
        (GIVEN_UP + at(10, e.QuietBegan()), 7, ("pass", True)),
    ],
    ids=["lasts", "ends late", "ends in its grace", "never settles", "settles later"],
)
def test_a_cluster_that_looked_clean_for_a_moment_is_not_said_to_have_been(later, seconds, judged):
    told = story(HEALED, later, polls(20), **limited(clean="2s"))
    clean = told.result.recovery["partition"]["clean"]
    assert (clean.median and round(clean.median), clean.unreached) == (seconds, seconds is None)
    assert (told.status("recovery-time"), bool(told.doubts)) == judged


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"leader": "1500ms"}, "no leader in time after kill"),
        ({"job": "2500ms"}, "no finished job in time after kill"),
        ({"leader": "3500ms", "job": "4500ms", "clean": "1s"}, None),
        # It may have had a leader at any time since the read before.
        ({"leader": "2500ms"}, None),
    ],
)
def test_a_limit_is_broken_only_by_a_read_that_began_after_it(limits, reason):
    told = story(*failover(2, leader=3, job=4), polls(25), **limited(**limits))
    assert told.signatures == [f"recovery-time on cluster: {reason}"] * bool(reason)
    assert told.status("recovery-time") == ("fail" if reason else "pass")


def test_a_limit_holds_for_a_cluster_that_never_comes_clean():
    told = story(
        at(1, both={"1": "running"}),
        at(2, partition("scheduler"), controller={"1": "pending"}),
        at(3, heal()),
        polls(6),
        **limited(clean="2s"),
    )
    assert told.signatures == ["recovery-time on cluster: no clean cluster in time after partition"]


def test_an_overloaded_machine_makes_it_a_doubt():
    overloaded = [at(second, e.Overloaded(9.0)) for second in (3, 4)]
    told = story(*failover(2, leader=3, job=4), *overloaded, **limited(leader="1500ms"))
    assert (told.findings, len(told.doubts)) == ([], 1)
    assert told.doubts[0].endswith("explain this: no leader in time after kill")


@pytest.mark.parametrize("idle_fault", [[], at(5, partition("backup", idle=True)) + at(6, heal())])
def test_only_a_job_that_had_yet_to_start_stops_the_clock(idle_fault):
    told = story(
        at(1, submit("1"), both={"1": "running"}),
        at(2, partition("scheduler")),
        at(3, heal(), submit("2"), both={"1": "succeeded"}, controller={"2": "pending"}),
        idle_fault,
        at(11, both={"2": "succeeded"}),
        checks={"recovery-time": {"job": "5s"}, "progress": False},
    )
    assert told.signatures == ["recovery-time on cluster: no finished job in time after partition"]


@pytest.mark.parametrize(("vacancy", "findings"), [(1, 0), (4, 1)])
def test_each_vacancy_is_timed_from_its_own_start(vacancy, findings):
    def nobody_leads(world):
        world.leaders = set()

    told = story(
        at(1, kill("controller"), leads("backup")),
        at(20, nobody_leads),
        at(20 + vacancy, leads("backup")),
        polls(26),
        **limited(leader="2s"),
    )
    assert (len(told.findings), times(told, "kill")["leader"]) == (findings, vacancy)


def test_reads_that_fail_past_the_limit_make_it_a_doubt():
    told = story(
        at(1, partition("scheduler")),
        at(2, heal(), submit("1"), controller={"1": "pending"}),
        at(3, lambda world: world.broken.update({("controller", "jobs"): "failed"})),
        at(7, lambda world: world.broken.clear(), both={"1": "succeeded"}),
        **limited(job="2s"),
    )
    assert (told.findings, len(told.doubts)) == ([], 1)
    assert "could not be read, so there may have been no finished job" in told.doubts[0]


@pytest.mark.parametrize("others", [{}, {"clean": "5s"}])
def test_a_limit_that_met_no_occasion_is_a_doubt(others):
    steps = at(1, partition("scheduler")), at(2, heal()), polls(4)
    told = story(*steps, **limited(leader="5s", **others))
    assert "had nothing to judge" in told.doubts[0]
