"""Several commands share these options."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from chaos.cluster.registry import CHOICES
from chaos.spec import bundled
from chaos.spec.units import Duration, parse_seconds
from chaos.spec.variants import parse_varied

_F = TypeVar("_F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def _parsed(parse: Callable[[Any], Any]) -> Callable[[Any, Any, Any], Any]:
    def convert(context: Any, parameter: Any, text: Any) -> Any:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return convert


def _settings(context: Any, parameter: Any, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def _above_zero(text: str) -> Duration:
    if not (duration := Duration.parse(text)).low:
        raise ValueError("it must be above zero")
    return duration


def complete_experiment(context: Any, parameter: Any, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    names = [name for name in bundled.experiments() if name.startswith(typed)]
    return [*names] if names and typed else [CompletionItem(typed, type="file")]


def seconds(*names: str, **settings: Any) -> Callable[[_F], _F]:
    return click.option(*names, metavar="D", callback=_parsed(parse_seconds), **settings)


def jobs(default: int | None, help: str) -> Callable[[_F], _F]:
    return click.option(
        "--jobs", type=click.IntRange(1, 64), metavar="N", default=default, help=help
    )


def sharding(help: str) -> Callable[[_F], _F]:
    return click.option("--shard", metavar="I/N", callback=_parsed(_shard), help=help)


def runtime(default: str | None, help: str) -> Callable[[_F], _F]:
    choices = click.Choice(CHOICES)
    return click.option("--runtime", type=choices, default=default, help=help)


def speed(default: str) -> Callable[[_F], _F]:
    said = f"Make time pass N times faster for the nodes. Default: {default}."
    return click.option("--speed", type=click.IntRange(1, 100), metavar="N", help=said)


auto_runtime = runtime("auto", "auto takes Compose where it works, and never falls back in CI.")
stored_runtime = runtime(None, "Default: the stored run's.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**53), metavar="N", help="Default: a random one."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_settings,
    help="Give one of the target's params a value.",
)
varied = click.option(
    "--vary",
    "varied",
    multiple=True,
    metavar="KEY=A,B",
    callback=_parsed(parse_varied),
    help="Run with each of these values of a param, and compare.",
)
duration = click.option(
    "--duration", metavar="D", callback=_parsed(_above_zero), help="How long a soak runs."
)
junit = click.option("--junit", type=PATH, metavar="FILE", help="Write JUnit XML.")
markdown = click.option("--markdown", type=PATH, metavar="FILE", help="Write a Markdown summary.")
results = click.option(
    "--results", type=PATH, default="results", metavar="DIR", help="Where runs are stored."
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print each result.json on one line, and nothing else."
)
keep = click.option("--keep", is_flag=True, help="Leave the cluster for inspection.")
target = click.option("--target", metavar="FILE", help="Where the run's target is now.")


def series(command: _F) -> _F:
    """Adds the options that `run` and `replay` have in common."""
    options = [
        settings,
        click.option(
            "--repeat",
            type=click.IntRange(1, 100_000),
            default=1,
            metavar="N",
            help="Run each N times, and report hit rates.",
        ),
        jobs(1, "Make N runs side by side."),
        click.option(
            "--fail-fast", is_flag=True, help="Stop at the first finding that fails a run."
        ),
        results,
        junit,
        markdown,
        as_json,
        keep,
    ]
    return _with_options(options, command)


def searching(lasts: str, shared: str) -> Callable[[_F], _F]:
    """Adds the options that `hunt` and `sweep` have in common."""
    options = [
        click.argument("name", metavar="TARGET|EXPERIMENT", shell_complete=complete_experiment),
        seconds("--duration", default="1h", show_default=True, help=lasts),
        jobs(1, "Search on N clusters side by side."),
        click.option(
            "--output", type=PATH, default="found", metavar="DIR", help="Where reproducers go."
        ),
        click.option("--memory", type=PATH, metavar="FILE", help="Go on from it, and keep it."),
        auto_runtime,
        speed("the most that the cluster bears"),
        seed,
        settings,
        sharding(f"Try only the I-th of N shares of the {shared}."),
        results,
        junit,
        markdown,
        as_json,
    ]
    return partial(_with_options, options)


def _with_options(options: list[Any], command: _F) -> _F:
    for option in reversed(options):
        command = option(command)
    return command


def or_random(seed: int | None) -> int:
    return int.from_bytes(os.urandom(4)) % 1_000_000 if seed is None else seed
