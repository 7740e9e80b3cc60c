"""These commands help to attach a system."""

from pathlib import Path

import click

from chaos.cli import options
from chaos.spec.text import printable


@click.command()
@click.argument("compose_files", metavar="[COMPOSE_FILE]...", nargs=-1, type=options.PATH)
@click.option(
    "--profile", "profiles", multiple=True, metavar="NAME", help="Turn a Compose profile on."
)
@click.option("--output", type=options.PATH, default=".", metavar="DIR", help="Where to write.")
def init(compose_files: tuple[Path, ...], profiles: tuple[str, ...], output: Path) -> None:
    """Draft a target and a first experiment from Compose files."""
    from chaos.authoring.draft import write_drafts

    click.echo(printable(write_drafts(compose_files, profiles, output)))


@click.command()
@click.argument("target")
@options.auto_runtime
@options.settings
@options.keep
def probe(target: str, runtime: str, settings: dict[str, str], keep: bool) -> int:
    """Bring a target up, try each observation and operation, and show how the answers read."""
    from chaos.authoring.probe import probe_target

    return probe_target(target, runtime, settings, keep=keep)


@click.command()
def doctor() -> int:
    """Try each runtime and each kind of fault, and say which work on this machine."""
    from chaos.authoring.doctor import examine

    any_runtime = False
    for mark, subject, detail in examine():
        any_runtime |= mark == "ok" and subject.endswith("runtime")
        shown = click.style(f"{mark:<7}", fg={"ok": "green", "missing": "yellow"}.get(mark))
        click.echo(f"{shown}  {subject:<18} {printable(detail)}")
    return 0 if any_runtime else 3
