"""This module fills a template, to make one page that needs nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from chaos.report.wording.outcome import outcome, reason
from chaos.report.wording.repeats import name_rounds, name_subjects
from chaos.report.wording.words import clock, duration_of, span_of
from chaos.spec.text import one_line, plural, printable

_ASSETS = Path(__file__).parent / "assets"


def render(template: str, styles: list[str], scripts: list[str], **values: Any) -> bytes:
    script = "\n".join(map(_asset, scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment().get_template(template)
    return page.render(
        style=Markup("\n".join(map(_asset, styles))),
        script=Markup(script),
        script_digest=digest,
        **values,
    ).encode()


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _script_json(value: Any) -> Markup:
    """With no `<` in it, nothing in the data can end its element."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clock": clock,
        "line": lambda value, limit=300: one_line(str(value), limit),
        "number": "{:,}".format,
        "outcome": outcome,
        "plural": plural,
        "reason": reason,
        "rounds": name_rounds,
        "subjects": name_subjects,
        "script_json": _script_json,
        "span": span_of,
        "duration": duration_of,
    }
    return environment
