"""This module finds the targets, experiments and Compose files that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries these files inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def targets() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(ROOT.glob("targets/*/target.yaml"))}


def experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(ROOT.glob("experiments/*/*.yaml"))}
