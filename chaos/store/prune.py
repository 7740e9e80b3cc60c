"""This module removes old results."""

import shutil
import time
from pathlib import Path

from chaos.cluster.lease import is_held
from chaos.spec.problems import BadInput
from chaos.store.stored import StoredRun, runs_under


def prune(results: Path, older_than: float, *, failures_too: bool) -> tuple[list[Path], int]:
    """Returns the runs that were removed, and how many old ones were kept for not passing."""
    removed, kept = [], 0
    for path in runs_under(results):
        age = time.time() - max(file.lstat().st_mtime for file in _own_files(path))
        if age < older_than or is_held(path):
            continue
        if failures_too or _passed(path):
            shutil.rmtree(path)
            removed.append(path)
        else:
            kept += 1
    return removed, kept


def _own_files(path: Path) -> list[Path]:
    """Returns the files that date the run. The report may have been written long after."""
    return [path / "plan.json", *path.glob("history.jsonl*")]


def _passed(path: Path) -> bool:
    try:
        result = StoredRun(path).result()
    except BadInput:
        return False
    return result.verdict == "pass" and result.expected
