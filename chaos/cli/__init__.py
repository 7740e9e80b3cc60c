"""This is the `schedchaos` command. Subcommands import what they need, so `validate` is quick."""

import gc
import sys
import traceback
from typing import NoReturn

import click

from chaos import __version__
from chaos.cli import authoring, files, running, stored
from chaos.search.exiting import exit_despite_threads
from chaos.search.streams import LossyFile, make_lossy
from chaos.spec.problems import BadInput

_BAD_INPUT, _INCONCLUSIVE, _INTERRUPTED, _BROKEN_PIPE = 2, 3, 130, 141
_ONLY_PRINT = ("plan", "list", "schema")
"""These commands have no verdict to keep, and have failed if their output is lost."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        status = super().invoke(ctx)
        if ctx.invoked_subcommand in _ONLY_PRINT and (error := _lost_output(ctx.obj)):
            return _BROKEN_PIPE if isinstance(error, BrokenPipeError) else _BAD_INPUT
        return status


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 pass, 1 violation, 2 bad input, 3 inconclusive, 128+N after signal N.",
    commands=[
        running.run,
        running.sweep,
        running.hunt,
        files.validate,
        files.plan,
        stored.check,
        stored.report,
        running.replay,
        running.shrink,
        authoring.init,
        authoring.probe,
        files.list_bundled,
        files.schema,
        authoring.doctor,
        stored.clean,
    ],
)
@click.version_option(__version__, message="schedchaos %(version)s")
def schedchaos() -> None:
    """Chaos and soak testing for job schedulers."""


def main() -> NoReturn:
    gc.freeze()  # Or Python would look through all that was imported once more, as it exits.
    stdout = make_lossy("stdout")
    make_lossy("stderr")
    try:
        status = schedchaos.main(prog_name="schedchaos", standalone_mode=False, obj=stdout)
    except click.ClickException as error:
        error.show()
        status = _BAD_INPUT
    except click.Abort:
        status = _INTERRUPTED
    except BadInput as error:
        click.echo(error, err=True)
        status = _BAD_INPUT
    except Exception:
        traceback.print_exc()
        click.echo("internal error: this is a bug in schedchaos", err=True)
        status = _INCONCLUSIVE
    if (lost := _lost_output(stdout)) and not isinstance(lost, BrokenPipeError):
        click.echo(f"warning: cannot write standard output: {lost.strerror}", err=True)
    exit_despite_threads(status or 0)


def _lost_output(stdout: LossyFile | None) -> OSError | None:
    if stdout is None:
        return None
    sys.stdout.flush()
    return stdout.error
