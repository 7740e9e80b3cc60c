"""A leader and a machine in one process, with each message carried, delayed or lost by the test."""

import pytest
from minisched import bugs
from minisched.controller.journal import Journal
from minisched.controller.lease import Lease
from minisched.controller.machine import DOWN_AFTER, Machine
from minisched.controller.queues import Queues
from minisched.controller.table import Table
from minisched.errors import Refused
from minisched.scheduler.allocations import Allocations


class Pair:
    def __init__(self, folder):
        lease = Lease(folder / "lease")
        lease.claim(1)
        self.folder = folder
        self.table = Table(lease, Journal(folder / "journal", 1), 1)
        self.queues = Queues(self.table, "machine")
        self.machine = Machine(self.table, "machine")
        self.scheduler = Allocations("machine", capacity=1)

    def take_over(self):
        lease, epoch = Lease(self.folder / "lease"), self.table.epoch + 1
        lease.claim(epoch)
        self.table = Table(lease, Journal(self.folder / "journal", epoch), epoch)
        self.queues = Queues(self.table, "machine")
        self.machine = Machine(self.table, "machine")

    def submit(self, command="true"):
        return self.queues.submit({"name": "j", "command": [command]})

    def sync(self):
        orders = self.machine.sync(self.scheduler.report())
        self.scheduler.obey(orders)
        return orders

    def lose_contact(self):
        self.table.age(DOWN_AFTER + 1)
        self.machine.recover_if_down()

    def fail_to_start(self):
        for allocation in self.scheduler.await_unstarted(timeout=0):
            self.scheduler.start(allocation)

    def views(self, field="attempt"):
        listings = self.queues.listing(), self.scheduler.listing()
        return [[(job["state"], job[field]) for job in jobs] for jobs in listings]


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


@pytest.mark.parametrize(
    ("defects", "views"),
    [([], [[("RUN", 2)], [("RUN", 2)]]), (["stale-resync"], [[("PEND", 2)], [("RUN", 1)]])],
)
def test_a_requeue_during_a_cut_is_adopted_on_rejoin(pair, defects, views):
    bugs.enable(defects)
    pair.submit()
    pair.sync()
    pair.lose_contact()
    pair.sync()
    pair.sync()
    assert pair.views() == views


def test_delayed_orders_do_not_revive_a_released_job(pair):
    job = pair.submit()
    delayed = pair.sync()
    pair.queues.cancel("alpha", "1")
    verdict = {"id": job.id, "attempt": 1, "outcome": "CANCELLED"}
    pair.scheduler.release({"stamp": pair.table.stamp, "jobs": [verdict]})
    pair.scheduler.obey(delayed)
    assert pair.views()[1] == [("CANCELLED", 1)]


def test_a_restarted_machine_gets_a_new_attempt(pair):
    pair.submit()
    pair.sync()
    pair.scheduler = Allocations("machine", capacity=1)
    pair.sync()
    assert pair.views() == [[("RUN", 2)], [("RUN", 2)]]


def test_jobs_beyond_the_slots_wait(pair):
    for _ in range(3):
        pair.submit()
    pair.sync()
    pair.sync()
    assert pair.views()[0] == [("RUN", 1), ("RUN", 1), ("PEND", 1)]


@pytest.mark.parametrize(("defects", "retries"), [([], 1), (["dropped-tracker"], 0)])
def test_a_replacement_keeps_its_retries(pair, defects, retries):
    bugs.enable(defects)
    pair.submit("/no/such/program")
    pair.sync()
    pair.fail_to_start()
    pair.sync()
    pair.sync()
    assert pair.views("retries")[0] == [("RUN", 1)]
    pair.lose_contact()
    assert pair.views("retries")[0] == [("PEND", retries)]


@pytest.mark.parametrize(("defects", "held"), [([], "beta.1"), (["wrong-scheduler"], "alpha.1")])
def test_a_hold_reaches_the_scheduler_that_it_names(pair, defects, held):
    bugs.enable(defects)
    pair.submit()
    pair.submit()
    pair.queues.hold("beta", "1")
    assert [job["id"] for job in pair.queues.listing() if job["state"] == "HELD"] == [held]


def test_a_finished_job_cannot_be_released(pair):
    pair.submit()
    pair.queues.cancel("alpha", "1")
    with pytest.raises(Refused, match="is CANCELLED"):
        pair.queues.release("alpha", "1")


def test_the_capacity_is_unknown_until_the_machine_reports(pair):
    assert pair.machine.describe()["capacity"] is None
    pair.sync()
    assert pair.machine.describe()["capacity"] == 2


@pytest.mark.parametrize(("defects", "state"), [([], "IDLE"), (["sticky-down"], "DOWN")])
def test_a_machine_that_rejoins_is_up(pair, defects, state):
    bugs.enable(defects)
    pair.lose_contact()
    pair.sync()
    assert pair.machine.describe()["state"] == state


@pytest.mark.parametrize(("defects", "state"), [([], "COMPLETING"), (["ignored-cancel"], "RUN")])
def test_a_cancel_ends_a_running_job(pair, defects, state):
    bugs.enable(defects)
    pair.submit()
    pair.sync()
    assert pair.queues.cancel("alpha", "1").state == "COMPLETING"
    assert pair.views()[0] == [(state, 1)]


@pytest.mark.parametrize(("defects", "state"), [([], "RUN"), (["race-alder"], "PEND")])
def test_a_successor_places_the_jobs_that_were_just_requeued(pair, defects, state):
    bugs.enable(defects)
    pair.submit()
    pair.sync()
    pair.lose_contact()
    pair.take_over()
    pair.sync()
    pair.sync()
    assert pair.views()[0] == [(state, 2)]


@pytest.mark.parametrize(("defects", "left"), [([], 1), (["race-elm"], 0)])
def test_a_deposed_leaders_audit_spares_later_allocations(pair, defects, left):
    bugs.enable(defects)
    for _ in range(10):
        pair.table.commit()
    audit = {"stamp": pair.table.stamp, "keep": {}}
    pair.take_over()
    pair.submit()
    pair.sync()
    assert pair.scheduler.audit(audit) == left


def test_an_audit_drops_what_the_leader_has_given_up(pair):
    pair.submit()
    delayed = pair.sync()
    pair.queues.hold("alpha", "1")
    assert pair.scheduler.audit({"stamp": pair.table.stamp, "keep": {}}) == 0
    pair.scheduler.obey(delayed)
    assert pair.views()[1] == []


@pytest.mark.parametrize(("defects", "state"), [([], "ALLOCATED"), (["race-hazel"], "DRAINED")])
def test_a_drain_ends_though_the_end_of_its_check_was_not_heard(pair, defects, state):
    bugs.enable(defects)
    pair.submit()
    assert pair.machine.sync(pair.scheduler.report(check=1))["jobs"] == []
    pair.lose_contact()
    pair.sync()
    assert pair.machine.describe()["state"] == state


def test_a_probe_takes_a_slot_only_while_it_lasts(pair):
    pair.sync()
    assert pair.machine.reserve("probe")
    pair.submit()
    assert pair.sync()["jobs"] == []
    pair.machine.unreserve("probe")
    assert len(pair.sync()["jobs"]) == 1
    assert not pair.machine.reserve("another")
