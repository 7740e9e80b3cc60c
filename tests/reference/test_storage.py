"""The lease, the journal and the fence, in interleavings that a live run seldom reaches."""

import errno

import pytest
from minisched import bugs
from minisched.controller import checkpoint
from minisched.controller import journal as journal_module
from minisched.controller.journal import Journal
from minisched.controller.lease import Lease
from minisched.controller.queues import Queues
from minisched.controller.table import RETENTION, Table
from minisched.errors import Standby, Unavailable

JOB = {"name": "j", "command": ["true"]}


def lead(folder, epoch):
    lease = Lease(folder / "lease")
    assert lease.claim(epoch)
    table = Table(lease, Journal(folder / "journal", epoch), epoch)
    return table, Queues(table, "machine")


def ids(queues):
    return [job["id"] for job in queues.listing()]


def test_an_epoch_has_one_claimant(tmp_path):
    assert Lease(tmp_path).claim(1)
    assert not Lease(tmp_path).claim(1)


def test_a_claimant_that_slept_through_later_epochs_loses(tmp_path):
    lease = Lease(tmp_path)
    assert lease.claim(1) and lease.claim(2)
    assert not lease.claim(1)
    assert lease.holds(2)


def test_a_successor_has_the_jobs_and_goes_on_numbering(tmp_path):
    _, old = lead(tmp_path, 1)
    old.submit(JOB)
    _, new = lead(tmp_path, 2)
    new.submit(JOB)
    new.submit(JOB)
    assert ids(new) == ["alpha.1", "beta.1", "alpha.2"]


def test_a_deposed_leader_neither_answers_nor_accepts(tmp_path):
    _, old = lead(tmp_path, 1)
    lead(tmp_path, 2)
    with pytest.raises(Standby):
        old.listing()
    with pytest.raises(Standby):
        old.submit(JOB)


def test_a_write_overtaken_by_a_claim_is_not_acknowledged(tmp_path, monkeypatch):
    _, old = lead(tmp_path, 1)
    append = Journal.append

    def stalled(journal, change):
        Lease(tmp_path / "lease").claim(2)
        append(journal, change)

    monkeypatch.setattr(Journal, "append", stalled)
    with pytest.raises(Standby):
        old.submit(JOB)


def test_a_torn_last_line_is_ignored(tmp_path):
    _, old = lead(tmp_path, 1)
    old.submit(JOB)
    with (tmp_path / "journal" / "1.jsonl").open("ab") as file:
        file.write(b'{"counters": {"al')
    assert ids(lead(tmp_path, 2)[1]) == ["alpha.1"]


def test_half_a_line_on_a_full_disk_does_not_spoil_later_commits(tmp_path, monkeypatch):
    _, queues = lead(tmp_path, 1)

    def full(_record):
        with (tmp_path / "journal" / "1.jsonl").open("ab") as file:
            file.write(b'{"counters": {"al')
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="No space"):
        patch.setattr(journal_module.Record, "encode", full)
        queues.submit(JOB)
    assert ids(queues) == []
    accepted = queues.submit(JOB).id
    assert ids(lead(tmp_path, 2)[1]) == [accepted]


def test_finished_jobs_age_only_while_a_leader_serves_and_across_takeovers(tmp_path):
    table, queues = lead(tmp_path, 1)
    queues.submit(JOB)
    queues.cancel("alpha", "1")
    table.age(RETENTION - 1)
    queues.submit(JOB)
    table, queues = lead(tmp_path, 2)
    assert ids(queues) == ["alpha.1", "beta.1"]
    table.age(2)
    assert ids(queues) == ["beta.1"]
    assert ids(lead(tmp_path, 3)[1]) == ["beta.1"]


def test_the_shared_folder_stays_bounded(tmp_path):
    for epoch in range(1, 4):
        table, _ = lead(tmp_path, epoch)
    for _ in range(3 * journal_module.MAX_LINES):
        table.commit()
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["3", "3.jsonl"]
    lines = (tmp_path / "journal" / "3.jsonl").read_bytes().count(b"\n")
    assert lines <= journal_module.MAX_LINES + 1


def test_a_checkpoint_keeps_what_is_committed_while_it_is_written(tmp_path, monkeypatch):
    table, queues = lead(tmp_path, 1)
    queues.submit(JOB)
    monkeypatch.setattr(checkpoint.time, "sleep", lambda _: queues.submit(JOB))
    checkpoint.write(table)
    queues.submit(JOB)
    accepted = ids(queues)
    assert ids(lead(tmp_path, 2)[1]) == accepted


@pytest.mark.parametrize(("defects", "kept"), [([], ["alpha.1"]), (["race-birch"], [])])
def test_an_unfinished_checkpoint_is_ignored(tmp_path, monkeypatch, defects, kept):
    bugs.enable(defects)
    table, queues = lead(tmp_path, 1)
    queues.submit(JOB)
    successors = []
    monkeypatch.setattr(checkpoint.time, "sleep", lambda _: successors.append(lead(tmp_path, 2)))
    checkpoint.write(table)
    assert ids(successors[0][1]) == kept
    assert [path.name for path in (tmp_path / "journal").iterdir()] == ["2.jsonl"]
