from pathlib import Path

from chaos.spec import bundled
from chaos.spec.bind import build
from chaos.spec.experiment import Experiment
from chaos.spec.load import load_target
from chaos.spec.problems import Problems
from chaos.spec.scenario import Scenario

_TARGET = load_target(bundled.targets()["reference"], Problems())


def scenario(**keys):
    experiment = build(Experiment, {"version": 1, "target": "reference"} | keys)
    return Scenario(experiment, _TARGET, Path("target.yaml"))
