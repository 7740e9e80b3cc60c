from types import SimpleNamespace

import pytest

from chaos.history.result import Finding
from chaos.hunt.casebook import Casebook
from chaos.store.hunt import HuntRecord


def finding(signature, job):
    return Finding("progress", None, f"job {job}", 1, 9, "", signature, evidence={"job": {}})


@pytest.mark.parametrize(
    ("run", "job", "causes"),
    [
        ("a", 1, [["late", "never"]]),
        ("a", 2, [["late"], ["never"]]),
        ("b", 1, [["late"], ["never"]]),
    ],
)
def test_what_one_job_shows_in_one_run_is_explained_together(run, job, causes):
    record = HuntRecord(name="", target="", runtime="", seed=1, date="", shard=(1, 1))
    book = SimpleNamespace(record=record, elapsed=20, say=lambda *_: None, save=lambda: None)
    casebook = Casebook(book)
    casebook.note(finding("late", 1), "a", [], ago=5)
    casebook.note(finding("never", job), run, [])
    assert [lead.cause.signatures for lead in casebook.leads] == causes
    assert record.causes[0].found_at == 15
