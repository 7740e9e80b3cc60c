"""The reference pages name all that the models hold, and their examples load."""

import re
from pathlib import Path
from textwrap import indent
from typing import get_args

import pytest

from chaos.checks.judging.registry import BUILT_IN
from chaos.spec.checks import SETTINGS
from chaos.spec.dump import to_data
from chaos.spec.experiment import Experiment
from chaos.spec.load import load_target
from chaos.spec.model import Model, Tagged, fields, is_a
from chaos.spec.problems import Problems
from chaos.spec.settings import PluginSettings, Rule
from chaos.spec.target import Target

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language="yaml"):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def words_of(*kinds):
    """The keys and step names that can be written in these models, at any depth."""
    words, seen, waiting = set(), set(), list(kinds)
    while waiting:
        kind = waiting.pop()
        if not is_a(kind, Model):
            waiting += get_args(kind)
        elif kind not in seen:
            seen.add(kind)
            words |= fields(kind).keys() - {kind.INLINE}
            waiting += [field.type for field in fields(kind).values()]
            if is_a(kind, Tagged) and not kind.KIND:
                words |= kind.kinds().keys()
                waiting += kind.kinds().values()
    return words


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("experiments", words_of(Experiment)),
        ("targets", words_of(Target) - words_of(Experiment) | fields(Target).keys()),
        ("checks", words_of(*SETTINGS.values(), Rule, PluginSettings)),
    ],
)
def test_page_names_every_key(name, words):
    assert words
    assert {word for word in words if not re.search(rf"`\{{?{word}[`:]", page(name))} == set()


@pytest.mark.parametrize("check", BUILT_IN)
def test_each_check_has_a_row_with_its_settings_and_defaults(check):
    (row,) = re.findall(rf"^\| `{check}` \|.*", page("checks"), re.MULTILINE)
    settings = row.split("|")[-2]
    assert re.findall(r"`(\w+)`", settings) == list(fields(SETTINGS[check]))
    for key, field in fields(SETTINGS[check]).items():
        assert f"`{key}` {to_data(field.default()) or ''}".strip() in settings


@pytest.mark.parametrize("name", ["experiments", "checks"])
def test_example_experiments_load(files, name):
    assert examples(name)
    for text in examples(name):
        if not text.startswith("version:"):
            text = f"version: 1\ntarget: slurm\nsteps: [settle]\nchecks:\n{indent(text, '  ')}"
        assert files.load(text.encode()).warnings == []


def test_example_targets_load(files):
    files.write("docker-compose.yml", "services: {}")
    assert examples("targets")
    for text in examples("targets"):
        load_target(files.write("example.yaml", text), problems := Problems())
        assert list(map(str, problems)) == []


def test_example_check_finds_what_it_says():
    (source,) = examples("checks", "python")
    exec(source, names := {})
    cluster = {"leader": "controller", "jobs": [{"state": "pending"}] * 2}
    assert [len(list(names["QueueLimit"](most).look(cluster))) for most in (1, 2)] == [1, 0]
