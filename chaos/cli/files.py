"""These commands read files and start nothing."""

import json
import os
from pathlib import Path

import click

from chaos.cli import options
from chaos.spec import bundled, load
from chaos.spec.experiment import Experiment
from chaos.spec.problems import NOWHERE, BadInput, Problem, Problems
from chaos.spec.scenario import Scenario
from chaos.spec.source import read_yaml
from chaos.spec.text import one_line, printable
from chaos.spec.units import Duration

_NO_COMPOSE = Problem(
    NOWHERE, "Compose is not installed, so no Compose file was checked", warning=True
)


@click.command()
@click.argument(
    "names", metavar="FILE...", nargs=-1, required=True, shell_complete=options.complete_experiment
)
def validate(names: tuple[str, ...]) -> int:
    """Check experiments and targets, and start nothing."""
    errors: dict[str, None] = {}
    warned: set[str] = set()
    for name in names:
        try:
            paths = _files_named(name)
        except BadInput as error:
            paths, errors[str(error)] = [], None
        for path in paths:
            try:
                warnings = _validate(path)
            except BadInput as error:
                errors[str(error)] = None
                continue
            for warning in map(str, warnings):
                if warning not in warned:
                    warned.add(warning)
                    click.echo(warning, err=True)
            click.echo(f"ok  {printable(str(path))}")
    for text in errors:
        click.echo(text, err=True)
    return 2 if errors else 0


def _files_named(name: str) -> list[Path]:
    if name in bundled.targets() and not os.path.exists(name):
        return [bundled.targets()[name]]
    targets = load.targets_under(Path(name)) if os.path.isdir(name) else []
    if paths := list(dict.fromkeys(targets + load.find_experiments([name]))):
        return paths
    raise BadInput.saying(f"there is no experiment or target in {name}")


def _validate(path: Path) -> list[Problem]:
    root = read_yaml(path, Problems())
    if root.has("target") or not any(map(root.has, ("extends", "nodes", "observe", "operations"))):
        scenario = load.load_scenario(path)
    else:
        target = load.load_target(path, problems := Problems())
        problems.raise_errors()
        no_steps = Experiment(version=load.VERSION, target=str(path))
        scenario = Scenario(no_steps, target, path.resolve(), warnings=problems)
    return scenario.warnings + _check_compose(scenario)


def _check_compose(scenario: Scenario) -> list[Problem]:
    if not scenario.target.compose:
        return []
    # Asking Compose takes longer than all the rest, and a bundled target is known to fit.
    if scenario.target_file in map(Path.resolve, bundled.targets().values()):
        return []
    from chaos.authoring.fit import NoCompose, check_fit

    try:
        return check_fit(scenario)
    except NoCompose:
        return [_NO_COMPOSE]


@click.command()
@click.argument("name", metavar="FILE", shell_complete=options.complete_experiment)
@options.seed
@options.settings
@options.duration
@click.option("--json", "as_json", is_flag=True, help="Print it as plan.json.")
def plan(
    name: str, seed: int | None, settings: dict[str, str], duration: Duration | None, as_json: bool
) -> None:
    """Print the timeline that a seed gives."""
    from chaos.plan.planner import make_plan
    from chaos.report.console.plan_text import plan_lines
    from chaos.spec.dump import to_data

    paths = load.find_experiments([name])
    if len(paths) != 1:
        raise BadInput.saying(f"plan takes one experiment, and {name} holds {len(paths)}")
    scenario = load.load_scenario(paths[0], settings, duration)
    planned = make_plan(scenario, options.or_random(seed))
    lines = plan_lines(scenario.experiment.name, planned)
    click.echo(json.dumps(to_data(planned)) if as_json else "\n".join(lines))


@click.command("list")
def list_bundled() -> None:
    """List the bundled targets and experiments."""
    experiments = [
        load.read_experiment(path, Problems()) for path in bundled.experiments().values()
    ]
    width = max(len(experiment.name) for experiment in experiments)
    for name, path in bundled.targets().items():
        target = load.load_target(path, Problems())
        local = " or local" if all(node.local for node in target.nodes.values()) else ""
        click.echo(
            f"{click.style(name, bold=True)} (compose{local})  {target.description}".rstrip()
        )
        for experiment in (each for each in experiments if each.target == name):
            tags = "".join(f" [{tag}]" for tag in experiment.tags)
            click.echo(f"  {experiment.name:<{width}}  {one_line(experiment.description)}{tags}")
        click.echo()


@click.command()
@click.argument("kind", type=click.Choice(["experiment", "target"]), default="experiment")
def schema(kind: str) -> None:
    """Print the JSON Schema of experiments or of targets, for editors."""
    from chaos.spec.schema import json_schema
    from chaos.spec.target import Target

    click.echo(json.dumps(json_schema(Target if kind == "target" else Experiment), indent=2))
