"""Removing old results."""

import shutil
import time
from pathlib import Path

from chaos.cluster.lease import is_held
from chaos.spec.problems import BadInput
from chaos.store.stored import StoredRun, runs_under


def prune(results: Path, older_than: float, *, failures_too: bool) -> tuple[list[Path], int]:
    """The runs that went, and how many old ones were kept because they did not pass."""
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
    """Not the report, which may have been written long after."""
    return [path / "plan.json", *path.glob("history.jsonl*")]


def _passed(path: Path) -> bool:
    try:
        result = StoredRun(path).result()
    except BadInput:
        return False
    return result.verdict == "pass" and result.expected
