"""A settle that takes long says what it waits for."""

import io
from itertools import pairwise
from pathlib import Path

from chaos.history import events as e
from chaos.report.console.live import LiveView
from chaos.report.console.terminal import Terminal
from chaos.store.stored import StoredRun
from tests.fake.runs import run

KILL = [{"sleep": 4}, {"kill": {"nodes": "w1", "for": 4}}]


def stored(result):
    run = StoredRun(Path(result.path))
    return run, [each for each in run.events() if isinstance(each, e.StillWaiting)]


def test_it_speaks_every_half_minute(tmp_path):
    result = run(tmp_path, KILL, defects=["stays-down"], checks={"recovery": {"grace": 70}})
    stored_run, said = stored(result)
    assert [round(later.t - earlier.t) for earlier, later in pairwise(said)] == [30]
    LiveView(Terminal(file=(shown := io.StringIO())), stored_run.plan).tell(said[0])
    assert "still waiting, for 2m " in shown.getvalue()
    assert result.findings[0].summary in shown.getvalue()


def test_a_short_one_says_nothing(tmp_path):
    assert stored(run(tmp_path, KILL))[1] == []
