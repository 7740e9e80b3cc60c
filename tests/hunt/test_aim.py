"""What a hunt tries first."""

from chaos.hunt.terms import LOGGER, Blow, Moment
from chaos.spec import steps as s
from tests.hunt.exploring import explore, strategy_for

SAVING, SAVED = (Moment("log", "controllers", f"{verb} the state") for verb in ("saving", "saved"))
PROBING = Moment("log", "controllers", r"probing \S+ for faults")


def talkative(cluster, clock):
    pairs = [
        ("saving the state", "state is safe"),
        ("saved the state", "state is copied"),
        ("probing w2 for faults", "no faults found"),
    ]
    while True:
        for first, second in pairs:
            clock.sleep(2)
            cluster.log("c1", first)
            clock.sleep(0.2)
            cluster.log("c1", second)


def test_work_that_is_said_to_be_under_way_is_the_likelier_window(tmp_path):
    windows = explore(tmp_path, 5, system=talkative).atlas.windows()
    assert windows[SAVING].odds > windows[SAVED].odds


def test_node_that_a_line_names_is_as_good_a_victim_as_the_one_that_logged_it(tmp_path):
    hunt = explore(tmp_path, 5, system=talkative)

    def promises(moment):
        arms = dict(hunt.strategy.aim.arms(hunt.atlas.moments[moment]))
        return arms[Blow("kill", "workers")] / arms[Blow("kill", LOGGER)]

    assert promises(SAVING) < promises(PROBING) == 1


def test_in_the_census_the_victims_take_turns():
    _, strategy = strategy_for()
    victims = [strategy.next(float("inf")).probe.blow.victim for _ in range(4)]
    assert set(victims[:2]) == set(victims[2:]) == {"leader", "workers"}


def test_only_a_cluster_that_has_settled_is_given_time_to_fill_up():
    _, strategy = strategy_for()
    probe, writer = strategy.next(float("inf")).probe, strategy.writer
    warm, cold = (writer.steps(probe, warm=each)[0].for_.low for each in (True, False))
    assert warm < cold == writer.lead_in


def test_census_meets_a_job_that_has_failed_but_its_reproducer_is_written_without():
    _, strategy = strategy_for(workload={"ops": {"fail": "5%"}})
    probe, writer = strategy.next(float("inf")).probe, strategy.writer
    assert writer.steps(probe)[0].fail
    assert not any(isinstance(step, s.Submit) for step in writer.steps(probe, optional=False))
