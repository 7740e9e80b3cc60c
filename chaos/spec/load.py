"""This module finds, reads and checks the files that a user names."""

import copy
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from chaos.spec import bundled
from chaos.spec.bind import bind, loose_scalar
from chaos.spec.experiment import Experiment
from chaos.spec.extending import extended, is_null
from chaos.spec.lint_experiment import lint_experiment, lint_waivers
from chaos.spec.lint_target import lint_target
from chaos.spec.problems import NOWHERE, BadInput, Problems, Where, unknown
from chaos.spec.promises import Waiver
from chaos.spec.scenario import Scenario
from chaos.spec.source import read_yaml
from chaos.spec.target import Target
from chaos.spec.units import Duration

VERSION = 1
SUFFIXES = (".yaml", ".yml")
_MOST_BASES = 16
_OF_A_TARGET = ("extends", "nodes", "observe", "operations")
_Document = TypeVar("_Document", Experiment, Target)


def find_experiments(names: Iterable[str]) -> list[Path]:
    """Resolves each name as a file, a folder of experiments, or a bundled experiment."""
    found: list[Path] = []
    for name in names:
        path = Path(name)
        if os.path.isfile(path):
            found.append(path)
        elif os.path.isdir(path) and (name not in bundled.experiments() or "/" in name):
            found += experiments_under(path)
        elif name in bundled.experiments():
            found.append(bundled.experiments()[name])
        elif path.suffix.lower() in SUFFIXES or "/" in name:
            raise BadInput.saying(f"no such file or folder: {name}")
        else:
            raise BadInput.saying(unknown("experiment", name, bundled.experiments()))
    return list(dict.fromkeys(found))


def experiments_under(folder: Path) -> list[Path]:
    return list(filter(is_experiment, _files_under(folder)))


def targets_under(folder: Path) -> list[Path]:
    return list(filter(is_target, _files_under(folder)))


def _files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(folder):
        stored_run = holds_results(Path(parent))
        folders[:] = [] if stored_run else [each for each in folders if not each.startswith(".")]
        found += [] if stored_run else [Path(parent, file) for file in files]
    return sorted(found)


def holds_results(folder: Path) -> bool:
    """Tells whether the folder is a stored run, whose YAML is a record and is not to be run."""
    return all(os.path.isfile(folder / name) for name in ("plan.json", "result.json"))


def is_experiment(path: Path) -> bool:
    """Tells experiments from the YAML beside them. A broken file counts, so it gets reported."""
    if path.suffix.lower() not in SUFFIXES or path.name.startswith("."):
        return False
    try:
        root = read_yaml(path, Problems())
    except BadInput:
        return "compose" not in path.name
    return any(map(root.has, ("target", "steps", "soak")))


def is_target(path: Path) -> bool:
    """Tells whether the file is a target. An unreadable file is left to `is_experiment`."""
    if path.suffix.lower() not in SUFFIXES or path.name.startswith("."):
        return False
    try:
        root = read_yaml(path, Problems())
    except BadInput:
        return False
    is_ours = root.has("version") or path.stem == "target"
    return is_ours and not root.has("target") and any(map(root.has, _OF_A_TARGET))


def find_target(name: str, folder: Path, where: Where = NOWHERE) -> Path:
    if name in bundled.targets() and not os.path.isfile(folder / name):
        return bundled.targets()[name]
    for path in (folder / name, folder / name / "target.yaml", folder / name / "target.yml"):
        if os.path.isfile(path):
            return path
    if Path(name).suffix.lower() in SUFFIXES or "/" in name:
        raise BadInput.at(where, f"no such target file: {folder / name}")
    raise BadInput.at(where, unknown("target", name, bundled.targets()))


def read_document(model: type[_Document], path: Path, problems: Problems) -> _Document | None:
    return bind(model, _read_tree(model, [path], problems), problems)


def _read_tree(model: type[_Document], chain: list[Path], problems: Problems) -> Where:
    """Reads the last file of the chain, in which each file extends the next."""
    root = read_yaml(path := chain[-1], problems)
    if model is Experiment and any(map(root.has, _OF_A_TARGET)) and not root.has("target"):
        raise BadInput.saying(f"{path} is a target; name an experiment that uses it")
    if model is Target and root.has("target") and not any(map(root.has, _OF_A_TARGET)):
        raise BadInput.saying(f"{path} is an experiment; name its target")
    version = root.at("version")
    if root.has("version") and version.value not in (str(VERSION), f"{VERSION}.0"):
        raise BadInput.at(version, f"this schedchaos reads `version: {VERSION}` only")
    if root.has("version"):
        version.value = str(VERSION)
    elif isinstance(root.value, dict):
        problems.add(root, f"`version: {VERSION}` is missing")
        root.value["version"] = Where(value=str(VERSION))
    _take_in_waivers(root, path.parent, problems)
    if model is not Target or not root.has("extends"):
        return root
    name = root.at("extends")
    if not (name.value and isinstance(name.value, str)):
        raise BadInput.at(name.key_at(), "`extends` takes one bundled name or one path")
    base = find_target(name.value, path.parent, name)
    if any(map(base.samefile, chain)) or len(chain) >= _MOST_BASES:
        raise BadInput.at(name, f"this makes a circle, or a chain of over {_MOST_BASES} targets")
    tree = _read_tree(model, [*chain, base], problems)
    if not isinstance(tree.value, dict):
        raise BadInput.at(name, f"{base} is not a target")
    return extended(tree, base.parent, root, problems)


def load_target(path: Path, problems: Problems) -> Target:
    target = read_document(Target, path, problems)
    if target is None:
        raise BadInput.of(problems)
    target.name = target.name or path.resolve().parent.name
    lint_target(target, path.parent, problems)
    lint_waivers(target.waivers, problems)
    return target


def load_scenario(
    path: Path, settings: Mapping[str, str] | None = None, duration: Duration | None = None
) -> Scenario:
    """Loads an experiment and its target, with `--set` and `--duration` applied."""
    problems = Problems()
    experiment = read_experiment(path, problems)
    try:
        target_file = find_target(experiment.target, path.parent, experiment.where.at("target"))
        target = load_target(target_file, problems)
    except BadInput as error:
        raise BadInput.of({id(p): p for p in [*problems, *error.problems]}.values()) from None
    if duration and experiment.soak:
        experiment.soak.duration = duration
    lint_experiment(experiment, target, problems)
    experiment.params |= _settings(settings or {}, target, problems)
    problems.raise_errors()
    return Scenario(experiment, target, target_file.resolve(), path, list(problems))


def with_target(experiment: Experiment, path: Path, settings: Mapping[str, str]) -> Scenario:
    """Pairs an experiment that has been read already with the target in the file `path`."""
    problems = Problems()
    target = load_target(path, problems)
    lint_experiment(experiment, target, problems, needs_steps=False)
    params = experiment.params | _settings(settings, target, problems)
    problems.raise_errors()
    # A stored run with another value for a param of its variant is no longer of that variant.
    variants = {x: own for x, own in experiment.variants.items() if own.keys().isdisjoint(settings)}
    scenario = Scenario(experiment, target, path.resolve(), None, list(problems))
    return scenario.changed(params=params, variants=variants)


def bare_scenario(name: str, title: str, settings: Mapping[str, str]) -> Scenario:
    """Returns a scenario of a target with no steps, to be driven by hand."""
    experiment = Experiment(version=VERSION, name=title, target=name)
    return with_target(experiment, find_target(name, Path()), settings)


def read_experiment(path: Path, problems: Problems) -> Experiment:
    experiment = read_document(Experiment, path, problems)
    if experiment is None:
        raise BadInput.of(problems)
    experiment.name = experiment.name or path.stem
    return experiment


def _take_in_waivers(root: Where, folder: Path, problems: Problems) -> None:
    """Puts a file of waivers in the place of its path, so that a stored run needs no other file."""
    if not root.has("waivers") or not isinstance(name := root.at("waivers").value, str):
        return
    if not name or is_null(root.at("waivers")):
        return
    place = root.value["waivers"] = copy.copy(root.at("waivers"))
    place.value = []
    if not os.path.isfile(file := folder / name):
        problems.add(place, f"no such file: {file}")
        return
    try:
        listed = read_yaml(file, problems).at("waivers")
    except BadInput as error:
        problems += error.problems
        return
    if isinstance(listed.value, list):
        place.value = listed.value
    else:
        bind(cast(Any, list[Waiver]), listed, problems)  # Binding reports any problem.


def _settings(settings: Mapping[str, str], target: Target, problems: Problems) -> dict[str, Any]:
    for name in settings.keys() - target.params.keys():
        problems.unknown(NOWHERE, f"param of {target.name}:", name, target.params)
    return {name: loose_scalar(value) for name, value in settings.items()}
