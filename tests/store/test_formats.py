"""A run stored in each released format opens, whole. Never regenerate these folders."""

import json
import shutil
from pathlib import Path

import pytest

from chaos.store.stored import StoredRun


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("formats").iterdir()), ids=lambda path: path.name
)
def test_it_is_judged_and_reported_as_when_it_was_stored(schedchaos, folder):
    run = shutil.copytree(folder, schedchaos.folder / "run")
    stored, now = json.loads((run / "result.json").read_text()), schedchaos("check", run, "--json")
    for key in ("verdict", "seed", "seconds", "doubts"):
        assert now.result[key] == stored[key]
    for key, field in (("findings", "signature"), ("faults", "at")):
        assert [each[field] for each in now.result[key]] == [each[field] for each in stored[key]]
    assert StoredRun(run).plan.steps
    assert list(StoredRun(run).log_lines())
    assert schedchaos("report", run).status == 0
