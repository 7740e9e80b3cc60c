"""These commands run experiments."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from chaos.cli import options
from chaos.spec import bundled
from chaos.spec.load import find_experiments, load_scenario, read_experiment
from chaos.spec.problems import BadInput, Problems
from chaos.spec.scenario import Scenario
from chaos.spec.units import Duration
from chaos.spec.variants import Varied, scenarios_of


@click.command()
@click.argument(
    "names", metavar="FILE|DIR|NAME...", nargs=-1, shell_complete=options.complete_experiment
)
@options.auto_runtime
@options.seed
@click.option("--tag", "tags", multiple=True, metavar="T", help="Only experiments with this tag.")
@options.varied
@options.duration
@options.speed("1")
@options.sharding("Make only the I-th of every N runs.")
@options.series
def run(
    names: tuple[str, ...],
    runtime: str,
    seed: int | None,
    tags: tuple[str, ...],
    varied: Varied,
    duration: Duration | None,
    speed: int | None,
    shard: tuple[int, int] | None,
    settings: dict[str, str],
    repeat: int,
    **how: Any,
) -> int:
    """Run experiments. NAME is a bundled one, and --tag alone selects among those."""
    from chaos.cli.session import Session
    from chaos.plan.planner import make_plan

    if not names and not tags:
        raise BadInput.saying(
            "name an experiment or a --tag; `schedchaos list` shows the bundled ones"
        )
    paths = find_experiments(names) if names else list(bundled.experiments().values())
    paths = [path for path in paths if not tags or _may_have_tag(path, tags)]
    if not paths:
        tagged = f" with the tag {' or '.join(tags)}" if tags else ""
        raise BadInput.saying(f"no experiment{tagged} in {', '.join(names) or 'the bundled ones'}")
    first, (index, count) = options.or_random(seed), shard or (1, 1)
    loaded = {path: _loaded(path, settings, varied, duration) for path in paths}
    runs = [
        (path, each, first + number)
        for path in paths
        for number in range(repeat)
        for each in loaded[path]
    ]
    if index > len(runs):
        raise BadInput.saying(
            f"shard {index}/{count} has nothing to do: there are {len(runs)} runs"
        )
    are_soaks = [each.experiment.soak for _, each, _ in runs if isinstance(each, Scenario)]
    if duration and are_soaks and not any(are_soaks):
        raise BadInput.saying("--duration is for soaks, and none of these experiments is one")
    session, runs = Session(runtime, shard=(index, count), **how), runs[index - 1 :: count]
    for path, error in {path: each for path, each, _ in runs if isinstance(each, BadInput)}.items():
        session.refuse(path.stem, error)
    sound = [(each, seed) for _, each, seed in runs if isinstance(each, Scenario)]

    def seeds(scenario: Scenario, seed: int) -> Iterator[int]:
        yield seed
        expect = scenario.experiment.expect
        more = range(seed + 1, seed + (expect.tries if expect and repeat == 1 else 1))
        yield from takewhile(lambda _: session.has_only_missed(scenario), more)

    return session.run(
        (scenario, make_plan(scenario, each, speed or 1))
        for scenario, seed in sound
        for each in seeds(scenario, seed)
    )


def _loaded(
    path: Path, settings: dict[str, str], varied: Varied, duration: Duration | None
) -> Sequence[Scenario | BadInput]:
    """A file that cannot be run still takes a place in a shard, which reports it."""
    try:
        return scenarios_of(load_scenario(path, settings, duration), varied, settings)
    except BadInput as error:
        return [error]


def _may_have_tag(path: Path, tags: tuple[str, ...]) -> bool:
    try:
        problems = Problems()
        return not set(tags).isdisjoint(read_experiment(path, problems).tags) or bool(problems)
    except BadInput:
        return True  # So that a broken file is reported, not passed over.


@click.command()
@click.argument("path", metavar="RUN", type=options.PATH)
@options.stored_runtime
@options.speed("the stored run's")
@options.target
@options.series
def replay(
    path: Path,
    runtime: str | None,
    speed: int | None,
    target: str | None,
    settings: dict[str, str],
    repeat: int,
    **how: Any,
) -> int:
    """Run a stored plan again: the same faults on the same roles, and the same workload."""
    from chaos.cli.session import Session
    from chaos.search.replay import live_scenario, plan_as_run
    from chaos.store.hunt import telling_run
    from chaos.store.stored import StoredRun

    stored = StoredRun(telling_run(path))
    result = stored.result()
    again = (live_scenario(stored, target, settings), plan_as_run(stored, speed))
    session = Session(runtime or result.runtime or "auto", **how)
    return session.run([again] * repeat, sought=[finding.signature for finding in result.findings])


@click.command()
@click.argument("path", metavar="RUN", type=options.PATH)
@click.option("--output", type=options.PATH, metavar="FILE", help="Default: NAME-shrunk.yaml.")
@options.seconds("--budget", default="10m", show_default=True, help="How long it may take.")
@click.option("--signature", metavar="GLOB", help="Which finding. Default: the first unwaived one.")
@options.jobs(None, "Try N candidates side by side. Default: 6 locally, 2 on Compose.")
@options.stored_runtime
@options.speed("the stored run's")
@options.target
def shrink(**how: Any) -> int:
    """Write a small experiment that still shows a stored run's finding."""
    from chaos.cli.shrinking import shrink_run

    return shrink_run(**how)


@click.command()
@options.searching("How long all of it takes.", "moments and faults")
def hunt(**how: Any) -> int:
    """Search a target for bugs, and write a small failing experiment for each."""
    return _search(**how)


@click.command()
@options.searching("How long it may take at most.", "points")
def sweep(**how: Any) -> int:
    """Crash a target at each message of a job's life, and write an experiment for each bug."""
    return _search(is_sweep=True, **how)


def _search(
    name: str,
    settings: dict[str, str],
    seed: int | None,
    shard: tuple[int, int] | None,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
    **how: Any,
) -> int:
    from chaos.cli.hunting import hunt_for
    from chaos.cli.outlets import Outlets
    from chaos.hunt.log import Settings

    if not how["duration"]:
        raise BadInput.saying("--duration must be above zero")
    chosen = Settings(seed=options.or_random(seed), shard=shard or (1, 1), **how)
    outlets = Outlets(junit, markdown, as_json=as_json, shard=chosen.shard)
    return hunt_for(name, settings, chosen, outlets)
