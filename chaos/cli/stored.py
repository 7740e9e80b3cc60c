"""These commands work on what runs leave behind."""

from pathlib import Path

import click

from chaos.cli import options
from chaos.spec.problems import BadInput, Problems
from chaos.spec.text import plural, printable


@click.command()
@click.argument("path", metavar="RUN", type=options.PATH)
@click.option(
    "--with", "other", metavar="FILE", help="Judge by this experiment's checks, waivers and expect."
)
@options.as_json
def check(path: Path, other: str | None, as_json: bool) -> int:
    """Judge a stored run again, or all of a hunt's, with no cluster."""
    from chaos.history.result import INCONCLUSIVE, worst
    from chaos.store.hunt import is_hunt
    from chaos.store.stored import runs_under

    paths = runs_under(path) if is_hunt(path) else [path]
    return worst([_check(each, other, as_json) for each in paths] or [INCONCLUSIVE])


def _check(path: Path, other: str | None, as_json: bool) -> int:
    from chaos.report.console.summary import print_summary
    from chaos.report.console.terminal import Terminal
    from chaos.report.stories.story import stories_of
    from chaos.spec.lint_experiment import lint_judging
    from chaos.spec.load import find_experiments, read_experiment
    from chaos.store.folder import result_json
    from chaos.store.stored import StoredRun

    run = StoredRun(path)
    scenario = run.scenario
    if other:
        files, problems = find_experiments([other]), Problems()
        if len(files) != 1:
            raise BadInput.saying(f"--with takes one experiment, and {other} holds {len(files)}")
        judging = read_experiment(files[0], problems)
        lint_judging(judging, scenario.target, problems)
        problems.raise_errors()
        scenario = scenario.changed(
            delivery=judging.delivery or scenario.experiment.delivery,
            checks=judging.checks,
            waivers=judging.waivers,
            expect=judging.expect,
        )
    result = run.judge(scenario)
    print_summary(Terminal(stderr=as_json), result, stories_of(result))
    if as_json:
        click.echo(result_json(result))
    return result.exit


@click.command()
@click.argument("path", metavar="RUN|DIR", type=options.PATH)
def report(path: Path) -> None:
    """Write report.html for a run, hunt.html for a hunt, or index.html for a folder."""
    from chaos.report.pages.hunt_page import write_hunt_page
    from chaos.report.pages.index import write_index
    from chaos.report.pages.run_page import write_report
    from chaos.store.hunt import is_hunt, read_record
    from chaos.store.stored import StoredRun, is_run

    try:
        if is_hunt(path):
            written = write_hunt_page(path, read_record(path), all_reports=True)
        elif path.is_dir() and not is_run(path):
            written = write_index(path)
        else:
            run = StoredRun(path)
            written = write_report(run, run.result())
    except OSError as error:
        raise BadInput.saying(f"cannot write a report in {path}: {error.strerror}") from None
    click.echo(printable(str(written)))


@click.command()
@options.seconds("--older-than", help="Also remove stored runs that passed this long ago.")
@click.option("--all", "failures_too", is_flag=True, help="With --older-than: failures too.")
@options.results
def clean(older_than: float | None, failures_too: bool, results: Path) -> None:
    """Remove what dead runs left, and stacks left by --keep. Live runs are never touched."""
    from chaos.cluster.base import ClusterError
    from chaos.cluster.choose import sweep_engine
    from chaos.cluster.lease import sweep_dead
    from chaos.store.prune import prune

    if failures_too and older_than is None:
        raise BadInput.saying("--all goes with --older-than")
    removed = sweep_dead()
    try:
        removed += sweep_engine()
    except ClusterError as error:
        click.echo(f"Docker was not cleaned: {printable(str(error))}", err=True)
    for line in removed:
        click.echo(f"removed {line}")
    if not removed:
        click.echo("found nothing that dead runs left")
    if older_than is not None:
        pruned, kept = prune(results, older_than, failures_too=failures_too)
        spared = f", and kept {kept} that did not pass" if kept else ""
        click.echo(f"removed {plural(len(pruned), 'stored run')}{spared}")
