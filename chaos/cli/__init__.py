"""The `schedchaos` command. Each command imports what it needs, so that `validate` stays quick."""

import io
import os
import sys
import traceback
from typing import NoReturn

import click

from chaos import __version__
from chaos.cli import authoring, files, running, stored
from chaos.spec.problems import BadInput

_BAD_INPUT, _INCONCLUSIVE, _INTERRUPTED, _BROKEN_PIPE = 2, 3, 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # click would exit with 1, which here means a violation.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return _BROKEN_PIPE


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 pass, 1 violation, 2 bad input, 3 inconclusive, 128+N after signal N.",
    commands=[
        running.run,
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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = schedchaos.main(prog_name="schedchaos", standalone_mode=False)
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
    sys.exit(status)
