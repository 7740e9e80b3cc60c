from tests.checks.story import at, leads, polls, reads, story, tasks

AGENT = {"vanished-task": {"need": {"leader": ["*agent*"]}}}
HEALTHY = at(0, tasks("controller", rpc_agent={"sleep": 1}))


def test_leader_that_lacks_a_needed_task_is_reported():
    assert story(HEALTHY, at(2, tasks("controller")), polls(until=8), checks=AGENT).signatures == [
        "vanished-task on controllers: leader lacks *agent*"
    ]


def test_follower_needs_only_its_own_tasks():
    history = story(HEALTHY, polls(until=30), checks=AGENT)
    assert (history.is_quiet, history.status("vanished-task")) == (True, "pass")


def test_new_leader_has_the_grace_to_start_its_tasks():
    takeover = at(20, leads("backup"), backup={})
    started = at(24, tasks("backup", agent={"sleep": 1}))
    assert story(HEALTHY, takeover, started, polls(until=40), checks=AGENT).is_quiet
    assert story(HEALTHY, takeover, polls(until=26), checks=AGENT).findings[0].node == "backup"


def test_unnamed_threads_are_counted():
    need = {"vanished-task": {"need": {"scheduler": {"daemon": 4}}}}

    def with_threads(count):
        return story(at(0, tasks("scheduler", daemon={"": count})), polls(until=7), checks=need)

    assert with_threads(4).is_quiet
    assert with_threads(3).subjects("vanished-task") == ["tasks daemon"]


def test_dump_that_cannot_be_read_proves_nothing():
    blind = at(0, reads("controller", "unreadable", "tasks"))
    assert story(blind, polls(until=30), checks=AGENT).signatures == []


def test_nothing_is_learned_from_earlier_dumps():
    history = story(HEALTHY, at(2, tasks("controller")), polls(until=30))
    assert (history.is_quiet, history.status("vanished-task")) == (True, "not applicable")


def test_failed_leader_reads_do_not_reset_the_grace():
    flaky = [at(t, reads("controller", "ok" if t % 4 else "failed", "leader")) for t in range(30)]
    assert story(*flaky, checks=AGENT).subjects("vanished-task") == ["tasks *agent*"]
