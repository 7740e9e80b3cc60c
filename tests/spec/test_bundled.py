import json
from functools import cache

import pytest
import yaml
from jsonschema import Draft7Validator

from chaos.spec import bundled
from chaos.spec.bind import bind
from chaos.spec.dump import to_yaml
from chaos.spec.experiment import Experiment
from chaos.spec.load import load_scenario, load_target
from chaos.spec.problems import Problems
from chaos.spec.schema import json_schema
from chaos.spec.source import parse_yaml
from chaos.spec.target import Target


@cache
def validator(model):
    schema = json.loads(json.dumps(json_schema(model)))
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def schema_errors(model, text):
    as_an_editor_reads_it = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in validator(model).iter_errors(as_an_editor_reads_it)]


def assert_sound(document, path):
    model, written, problems = type(document), to_yaml(document), Problems()
    assert bind(model, parse_yaml(written, "written", problems), problems) == document
    assert problems == []
    assert schema_errors(model, path.read_text()) == []


@pytest.mark.parametrize("name", bundled.targets())
def test_target_loads_round_trips_and_fits_the_schema(name):
    path, problems = bundled.targets()[name], Problems()
    target = load_target(path, problems)
    assert (target.name, list(map(str, problems))) == (name, [])
    assert_sound(target, path)


@pytest.mark.parametrize("name", bundled.experiments())
def test_experiment_loads_round_trips_and_fits_the_schema(name):
    scenario = load_scenario(path := bundled.experiments()[name])
    assert (scenario.experiment.name, scenario.warnings) == (name, [])
    assert_sound(scenario.experiment, path)


def test_reproducers_that_hunts_wrote_still_load():
    files = list(bundled.ROOT.glob("examples/found/*/*.yaml"))
    assert [load_scenario(path).target.name for path in files] == [x.parent.name for x in files]
    assert files


def test_no_two_experiments_share_a_name():
    assert len(bundled.experiments()) == len(list(bundled.ROOT.glob("experiments/*/*.y*ml")))


@pytest.mark.parametrize(
    "mistake",
    [
        "stpes: []",
        "steps: [{kil: worker}]",
        "steps: [{kill: {node: worker}}]",
        "steps: [{kill: worker, sleep: 1s}]",
        "steps: [{partition: {nodes: a, mode: rest}}]",
        "checks: {stuck-runing: false}",
        "waivers: [{match: x}]",
    ],
)
def test_schema_lets_an_editor_flag_a_mistake(mistake):
    assert schema_errors(Experiment, f"version: 1\ntarget: reference\n{mistake}")


def test_schema_has_hover_text_for_every_key():
    properties = json_schema(Target)["properties"]
    assert [key for key, each in properties.items() if not each["description"]] == []
